#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "formats/text.h"
#include "tools/admin/other_schedulers.h"
#include "tools/install/crds.h"
#include "tools/migration/cluster_inventory.h"
#include "tools/migration/migration_plan.h"
#include "tools/migration/unsupported_settings.h"

namespace muster::migration {
namespace {

namespace json = boost::json;
using formats::Value;

constexpr std::string_view kVolcanoGate = "scheduling.volcano.sh/queue-allocation-gate";

bool is_placeholder(const Value& pod) {
  const Value annotations = pod["metadata"]["annotations"];
  const bool is_marked = annotations["yunikorn.apache.org/placeholder"].text() == "true" ||
                         annotations["internal.yunikorn.apache.org/placeholder"].text() == "true";
  return is_marked && pod["metadata"]["name"].text().starts_with("tg-");
}

// Takes the conversion webhook off a CRD, and serves only the stored version. Without conversion, a
// field that another version spells differently would be silently dropped.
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

// Removes the other scheduler's hold on an object. Kueue's gates stay, because Muster lifts them
// when it admits the work.
json::array release(const OtherScheduler& other, const Value& object) {
  json::array operations;
  if (const std::vector<std::string> theirs = finalizers_of(other, object); !theirs.empty()) {
    json::array others;
    for (const std::string& name : object["metadata"]["finalizers"].texts()) {
      if (std::ranges::count(theirs, name) == 0) others.emplace_back(name);
    }
    operations.push_back(put("/metadata/finalizers", std::move(others)));
  }
  if (other == kVolcano) lift_gates(object, {kVolcanoGate}, operations);
  return operations;
}

// A policy guards the CRDs against deletion, because `helm uninstall` heeds only the annotations of
// its own manifests, and `kubectl delete` heeds none.
json::object guard_policy(const OtherScheduler& other) {
  json::object rule = {{"apiGroups", json::array{"apiextensions.k8s.io"}},
                       {"apiVersions", json::array{"*"}},
                       {"operations", json::array{"DELETE"}},
                       {"resources", json::array{kCrds.plural}}};
  std::string allows = fmt::format("!oldObject.metadata.name.endsWith('.{}')", other.domain);
  if (other == kYuniKorn) {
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
                        guard_name(other)}});
  return spec;
}

class MigrationPlanner {
 public:
  MigrationPlanner(http::Client& client, const OtherScheduler& other, const Setup& setup)
      : client_(client), other_(other), setup_(setup), inventory_(client, other) {}

  // Webhooks are removed first, because one whose server is gone refuses the other writes.
  MigrationPlan plan() && {
    find_processes();
    if (!admission_stays_) remove_webhooks();
    inventory_.visit_crds([&](const Value& crd) { take_crd(crd); });
    add_guard(kPolicies, guard_policy(other_));
    add_guard(kBindings,
              {{"policyName", guard_name(other_)}, {"validationActions", json::array{"Deny"}}});
    inventory_.visit_objects(setup_.settings,
                             [&](const VisitedObject& visited) { take_object(visited); });
    add_unsupported_configuration(client_, other_, setup_, plan_);
    if (!running_.empty()) {
      plan_.obstacles.push_back(fmt::format("{} still runs; scale it to zero, and wait for: {}",
                                            other_.name, fmt::join(running_, ", ")));
    }
    advise();
    return std::move(plan_);
  }

 private:
  void find_processes() {
    const admin::Detections detections = admin::detect_other_schedulers(client_);
    if (!detections.unseen.empty())
      throw admin::NotAllowed("list " + admin::some_of(detections.unseen));
    for (const auto& [fingerprint, object] : detections.all) {
      if (fingerprint.source != admin::FingerprintSource::Webhook)
        note_process(fingerprint, object);
    }
  }

  void note_process(const admin::Fingerprint& fingerprint, const std::string& object) {
    if (fingerprint.scheduler != other_.name) return;
    const bool may_stay = other_ == kVolcano && !setup_.settings.volcano.controllers &&
                          fingerprint.part != admin::SchedulerComponent::Scheduler;
    if (!may_stay) running_.insert(object);
    admission_stays_ |= may_stay && fingerprint.part == admin::SchedulerComponent::Admission;
  }

  void remove_webhooks() {
    const auto is_theirs = [&](const Value& webhook) {
      const admin::Fingerprint* fingerprint =
          admin::find_fingerprint(admin::FingerprintSource::Webhook, webhook["name"].text());
      return fingerprint && fingerprint->scheduler == other_.name;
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
    // An APIService that nothing answers would block the deletion of every namespace.
    visit_all(client_, kApiServices, [&](const Value& api) {
      if (api["spec"]["service"] && other_.has_group(api["spec"]["group"].text()))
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
          name, fmt::join(older, ", "), other_.name, stored));
      return inventory_.skip(name);
    }
    if (install::is_musters(crd) || detach_crd(crd).empty()) return;
    std::string action = "mark to be kept";
    if (converts_by_webhook(crd))
      action += fmt::format(", and serve only as {}, with no conversion webhook", stored);
    plan_.changes.push_back(
        alteration(std::move(action), kCrds.target(crd), crd, detach_crd, before_detaching(crd)));
  }

  void add_guard(const Collection& collection, json::object spec) {
    const std::string name = guard_name(other_);
    bool exists = false;
    if (!visit_all(
            client_, collection, [&](const Value&) { exists = true; }, "metadata.name=" + name)) {
      return plan_.unsupported.push_back(
          fmt::format("the cluster has no {}, so uninstalling {} would delete the queues",
                      collection.kind, other_.name));
    }
    if (exists) return;
    plan_.changes.push_back(creation("keep an uninstall from deleting the queues",
                                     collection.path(),
                                     {{"apiVersion", collection.api_version},
                                      {"kind", collection.kind},
                                      {"metadata", json::object{{"name", name}}},
                                      {"spec", std::move(spec)}}));
  }

  void take_object(const VisitedObject& visited) {
    const Value& manifest = visited.manifest;
    if (visited.pod && other_ == kYuniKorn && is_placeholder(manifest)) {
      if (!visited.pod->metadata.deleting)
        plan_.changes.push_back(deletion("delete the placeholders", visited.target, manifest));
      return;
    }
    // Running pods are checked too, because YuniKorn has no lease and a pod outlives the scaling
    // down of its Deployment.
    if (visited.pod && visited.pod->bound() && !visited.pod->ended()) {
      for (const Value& container : manifest["spec"]["containers"].items()) {
        if (const auto* fingerprint =
                admin::find_fingerprint(admin::FingerprintSource::Image, container["image"].text()))
          note_process(*fingerprint, visited.target.label);
      }
    }
    add_unsupported_settings(other_, visited, plan_);
    if (other_ != kKueue && visited.is_live_work() && names_scheduler(visited.spec(), other_.id))
      ++naming_other_;
    if (const auto* check = std::get_if<dialects::AdmissionCheck>(&visited.object)) {
      if (check->provisioning_config) flags_.insert("--autoscale");
      if (check->multikueue_config) flags_.insert("--dispatch");
    }
    if (release(other_, manifest).empty()) return;
    const std::vector<std::string> finalizers = finalizers_of(other_, manifest);
    plan_.changes.push_back(alteration(
        fmt::format("remove {}'s {}", other_.name, finalizers.empty() ? "gate" : "finalizer"),
        visited.target, manifest, std::bind_front(release, other_),
        json::object{{"finalizers", json::array(finalizers.begin(), finalizers.end())},
                     {"gates", dialects::copy_of(manifest["spec"]["schedulingGates"])}}));
  }

  // The advice is to give Muster the old scheduler name, because editing a template would restart
  // its pods.
  void advise() {
    if (other_ != kKueue && !setup_.settings.is_own_scheduler_name(other_.id)) {
      plan_.advice.push_back(fmt::format(
          "start Muster with --scheduler-names={}: {} it", other_.id,
          formats::counted(naming_other_, "object") + (naming_other_ == 1 ? " names" : " name")));
    }
    if (other_ == kYuniKorn && !setup_.settings.yunikorn.takes_all)
      plan_.advice.emplace_back(
          "set yunikorn.takeAllPods if its webhook gave pods their scheduler");
    for (const std::string& flag : flags_)
      plan_.advice.push_back(fmt::format("start Muster with {}, for the admission checks", flag));
    plan_.advice.emplace_back("run `muster doctor` once Muster has started");
  }

  http::Client& client_;
  OtherScheduler other_;
  const Setup& setup_;
  ClusterInventory inventory_;
  MigrationPlan plan_;
  std::set<std::string> running_;
  std::set<std::string> flags_;
  bool admission_stays_ = false;
  int64_t naming_other_ = 0;
};

}  // namespace

MigrationPlan plan_migration(http::Client& client, const OtherScheduler& other,
                             const Setup& setup) {
  return MigrationPlanner(client, other, setup).plan();
}

}  // namespace muster::migration
