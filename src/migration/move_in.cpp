#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "admin/rivals.h"
#include "dialects/frameworks/json_edits.h"
#include "install/crds.h"
#include "migration/losses.h"
#include "migration/plan.h"
#include "migration/survey.h"
#include "views/words.h"

namespace muster::migration {
namespace {

namespace json = boost::json;
using objects::Value;

constexpr std::string_view kVolcanoGate = "scheduling.volcano.sh/queue-allocation-gate";

bool is_placeholder(const Value& pod) {
  const Value annotations = pod["metadata"]["annotations"];
  const bool is_marked = annotations["yunikorn.apache.org/placeholder"].text() == "true" ||
                         annotations["internal.yunikorn.apache.org/placeholder"].text() == "true";
  return is_marked && pod["metadata"]["name"].text().starts_with("tg-");
}

// With nothing to convert, a field that another version spells otherwise would be dropped without
// a word. So only the version that is stored stays served.
json::array detach_crd(const Value& crd) {
  json::array operations;
  if (crd["metadata"]["annotations"][kKeepAnnotation].text() != "keep")
    operations.push_back(put_entry(crd, "annotations", kKeepAnnotation, "keep"));
  if (!converts_by_webhook(crd)) return operations;
  operations.push_back(put("/spec/conversion", json::object{{"strategy", "None"}}));
  for (int index = 0; const Value& version : crd["spec"]["versions"].items()) {
    operations.push_back(put(fmt::format("/spec/versions/{}/served", index++),
                             version["storage"].boolean() == true));
  }
  return operations;
}

json::value before_detaching(const Value& crd) {
  json::object before = {
      {"kept", static_cast<bool>(crd["metadata"]["annotations"][kKeepAnnotation])}};
  if (!converts_by_webhook(crd)) return before;
  json::object served;
  for (const Value& version : crd["spec"]["versions"].items())
    served[version["name"].text()] = version["served"].boolean() == true;
  before["served"] = std::move(served);
  before["conversion"] = dialects::copy_of(crd["spec"]["conversion"]);
  return before;
}

// Kueue's gates stay, since Muster lifts them when it admits the work.
json::array set_free(const Peer& peer, const Value& object) {
  json::array operations;
  if (const std::vector<std::string> theirs = finalizers_of(peer, object); !theirs.empty()) {
    json::array others;
    for (const std::string& name : object["metadata"]["finalizers"].texts()) {
      if (std::ranges::count(theirs, name) == 0) others.emplace_back(name);
    }
    operations.push_back(put("/metadata/finalizers", std::move(others)));
  }
  if (peer == kVolcano) lift_gates(object, {kVolcanoGate}, operations);
  return operations;
}

// `helm uninstall` heeds only the annotations of its own manifests, and `kubectl delete` none.
json::object guard_policy(const Peer& peer) {
  json::object rule = {{"apiGroups", json::array{"apiextensions.k8s.io"}},
                       {"apiVersions", json::array{"*"}},
                       {"operations", json::array{"DELETE"}},
                       {"resources", json::array{kCrds.plural}}};
  std::string allows = fmt::format("!oldObject.metadata.name.endsWith('.{}')", peer.domain);
  if (peer == kYuniKorn) {
    rule["apiGroups"] = json::array{""};
    rule["resources"] = json::array{kConfigMaps.plural};
    rule["resourceNames"] =
        json::array{dialects::yunikorn::kConfigs, dialects::yunikorn::kDefaults};
    allows = "false";
  }
  json::object spec;
  spec["matchConstraints"].emplace_object()["resourceRules"].emplace_array().emplace_back(rule);
  spec["validations"].emplace_array().emplace_back(
      json::object{{"expression", allows},
                   {"message",
                    "Muster's queues or jobs would go with it. To allow that, delete "
                    "the ValidatingAdmissionPolicyBinding " +
                        guard_name(peer)}});
  return spec;
}

class MoveIn {
 public:
  MoveIn(net::Client& client, const Peer& peer, const Setup& setup)
      : client_(client), peer_(peer), setup_(setup), survey_(client, peer) {}

  // Webhooks go first, since a dead one refuses the other writes.
  Plan plan() && {
    find_processes();
    if (!admission_stays_) remove_webhooks();
    survey_.visit_crds([&](const Value& crd) { take_crd(crd); });
    add_guard(kPolicies, guard_policy(peer_));
    add_guard(kBindings,
              {{"policyName", guard_name(peer_)}, {"validationActions", json::array{"Deny"}}});
    survey_.visit_objects(setup_.settings, [&](const Seen& seen) { take_object(seen); });
    add_configuration_losses(client_, peer_, setup_, plan_);
    if (!running_.empty()) {
      plan_.obstacles.push_back(fmt::format("{} still runs; scale it to zero, and wait for: {}",
                                            peer_.name, fmt::join(running_, ", ")));
    }
    advise();
    return std::move(plan_);
  }

 private:
  void find_processes() {
    const admin::Sightings sightings = admin::look_for_rivals(client_);
    if (!sightings.unseen.empty())
      throw admin::NotAllowed("list " + admin::some_of(sightings.unseen));
    for (const auto& [sign, object] : sightings.all) {
      if (sign.trace != admin::Trace::Webhook) note_process(sign, object);
    }
  }

  void note_process(const admin::Sign& sign, const std::string& object) {
    if (sign.rival != peer_.name) return;
    const bool may_stay = peer_ == kVolcano && !setup_.settings.volcano.controllers &&
                          sign.part != admin::RivalPart::Scheduler;
    if (!may_stay) running_.insert(object);
    admission_stays_ |= may_stay && sign.part == admin::RivalPart::Admission;
  }

  void remove_webhooks() {
    const auto is_theirs = [&](const Value& webhook) {
      const admin::Sign* sign = admin::find_sign(admin::Trace::Webhook, webhook["name"].text());
      return sign && sign->rival == peer_.name;
    };
    const auto remove = [&](const Collection& collection, const Value& object) {
      plan_.changes.push_back(
          deletion("delete what calls the stopped process", collection.target(object), object));
    };
    for (const Collection& collection : kWebhookCollections) {
      visit_all(client_, collection, [&](const Value& configuration) {
        if (std::ranges::any_of(configuration["webhooks"].items(), is_theirs))
          remove(collection, configuration);
      });
    }
    // One that nothing answers keeps every namespace from being deleted.
    visit_all(client_, kApiServices, [&](const Value& api) {
      if (api["spec"]["service"] && peer_.has_group(api["spec"]["group"].text()))
        remove(kApiServices, api);
    });
  }

  void take_crd(const Value& crd) {
    const std::string name = crd["metadata"]["name"].text();
    const std::string stored = storage_version(crd);
    std::vector<std::string> older = crd["status"]["storedVersions"].texts();
    std::erase(older, stored);
    if (converts_by_webhook(crd) && !older.empty()) {
      plan_.obstacles.push_back(fmt::format(
          "CRD {0}: objects may still be stored as {1}, which only {2} can convert; while it runs, "
          "write each again, and then set status.storedVersions to [{3}]",
          name, fmt::join(older, ", "), peer_.name, stored));
      return survey_.skip(name);
    }
    if (install::is_musters(crd) || detach_crd(crd).empty()) return;
    std::string deed = "mark to be kept";
    if (converts_by_webhook(crd))
      deed += fmt::format(", and serve only as {}, with no conversion webhook", stored);
    plan_.changes.push_back(
        alteration(std::move(deed), kCrds.target(crd), crd, detach_crd, before_detaching(crd)));
  }

  void add_guard(const Collection& collection, json::object spec) {
    const std::string name = guard_name(peer_);
    bool exists = false;
    if (!visit_all(
            client_, collection, [&](const Value&) { exists = true; }, "metadata.name=" + name)) {
      return plan_.losses.push_back(
          fmt::format("the cluster has no {}, so uninstalling {} would delete the queues",
                      collection.kind, peer_.name));
    }
    if (exists) return;
    plan_.changes.push_back(creation("keep an uninstall from deleting the queues",
                                     collection.path(),
                                     {{"apiVersion", collection.api_version},
                                      {"kind", collection.kind},
                                      {"metadata", json::object{{"name", name}}},
                                      {"spec", std::move(spec)}}));
  }

  void take_object(const Seen& seen) {
    const Value& manifest = seen.manifest;
    if (seen.pod && peer_ == kYuniKorn && is_placeholder(manifest)) {
      if (!seen.pod->metadata.deleting)
        plan_.changes.push_back(deletion("delete the placeholders", seen.target, manifest));
      return;
    }
    // YuniKorn has no lease, and a pod outlasts the scaling of its Deployment.
    if (seen.pod && seen.pod->bound() && !seen.pod->ended()) {
      for (const Value& container : manifest["spec"]["containers"].items()) {
        if (const auto* sign = admin::find_sign(admin::Trace::Image, container["image"].text()))
          note_process(*sign, seen.target.label);
      }
    }
    add_losses(peer_, seen, plan_);
    if (peer_ != kKueue && seen.is_live_work() && names_scheduler(seen.spec(), peer_.word))
      ++naming_peer_;
    if (const auto* check = std::get_if<dialects::AdmissionCheck>(&seen.object)) {
      if (check->provisioning) flags_.insert("--autoscale");
      if (check->dispatching) flags_.insert("--dispatch");
    }
    if (set_free(peer_, manifest).empty()) return;
    const std::vector<std::string> finalizers = finalizers_of(peer_, manifest);
    plan_.changes.push_back(alteration(
        fmt::format("remove {}'s {}", peer_.name, finalizers.empty() ? "gate" : "finalizer"),
        seen.target, manifest, std::bind_front(set_free, peer_),
        json::object{{"finalizers", json::array(finalizers.begin(), finalizers.end())},
                     {"gates", dialects::copy_of(manifest["spec"]["schedulingGates"])}}));
  }

  // An edit of a template would restart its pods, so Muster answers to the old name.
  void advise() {
    if (peer_ != kKueue && !setup_.settings.answers_to(peer_.word)) {
      plan_.advice.push_back(fmt::format(
          "start Muster with --scheduler-names={}: {} it", peer_.word,
          views::counted(naming_peer_, "object") + (naming_peer_ == 1 ? " names" : " name")));
    }
    if (peer_ == kYuniKorn && !setup_.settings.yunikorn.takes_all)
      plan_.advice.emplace_back(
          "set yunikorn.takeAllPods if its webhook gave pods their scheduler");
    for (const std::string& flag : flags_)
      plan_.advice.push_back(fmt::format("start Muster with {}, for the admission checks", flag));
    plan_.advice.emplace_back("run `muster doctor` once Muster has started");
  }

  net::Client& client_;
  Peer peer_;
  const Setup& setup_;
  Survey survey_;
  Plan plan_;
  std::set<std::string> running_;
  std::set<std::string> flags_;
  bool admission_stays_ = false;
  int64_t naming_peer_ = 0;
};

}  // namespace

Plan plan_move_in(net::Client& client, const Peer& peer, const Setup& setup) {
  return MoveIn(client, peer, setup).plan();
}

}  // namespace muster::migration
