#include <algorithm>
#include <set>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "tools/admin/finding.h"
#include "tools/admin/leases.h"
#include "tools/install/crds.h"
#include "tools/migration/cluster_inventory.h"
#include "tools/migration/migration_plan.h"

namespace muster::migration {
namespace {

namespace json = boost::json;
using formats::Value;

// Kueue manages only the pods that have this label, or this annotation.
constexpr std::string_view kManagedLabel = "kueue.x-k8s.io/managed";
constexpr std::string_view kWorkloadAnnotation = "kueue.x-k8s.io/workload";

json::array lift_own_gates(const Value& pod) {
  json::array operations;
  lift_gates(pod, {dialects::kAdmissionGate, dialects::kTopologyGate}, operations);
  return operations;
}

json::array show_to_kueue(const Value& pod) {
  json::array operations;
  if (!pod["metadata"]["labels"][kManagedLabel])
    operations.push_back(put_entry(pod, "labels", kManagedLabel, "true"));
  return operations;
}

json::array resume(const std::vector<dialects::FieldKeys>& suspend_at, const Value& work) {
  if (!work["metadata"]["annotations"][dialects::kReleasedAnnotation]) return {};
  json::array operations;
  for (const dialects::FieldKeys& field : suspend_at)
    operations.push_back(put(dialects::json_pointer(field), false));
  operations.push_back(put_entry(work, "annotations", dialects::kReleasedAnnotation, nullptr));
  return operations;
}

// Of the fields that suspend a RayService, Kueue knows only the last.
json::array keep_last_suspension(const std::vector<dialects::FieldKeys>& suspend_at,
                                 const Value& work) {
  json::array operations;
  for (const dialects::FieldKeys& field : std::span(suspend_at).first(suspend_at.size() - 1)) {
    if (dialects::value_at(work, field).boolean() == true)
      operations.push_back(put(dialects::json_pointer(field), false));
  }
  if (!operations.empty())
    operations.push_back(put(dialects::json_pointer(suspend_at.back()), true));
  return operations;
}

json::array restore_finalizers(const std::vector<std::string>& saved, const Value& object) {
  std::vector<std::string> names = object["metadata"]["finalizers"].texts();
  const size_t count = names.size();
  for (const std::string& name : saved) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  json::array operations;
  if (names.size() > count && !object["metadata"]["deletionTimestamp"])
    operations.push_back(put("/metadata/finalizers", json::array(names.begin(), names.end())));
  return operations;
}

json::array restore_crd(const std::string& saved, bool converts, const Value& crd) {
  formats::JsonParser parser;
  const Value before = parser.parse(saved);
  json::array operations;
  if (before["kept"].boolean() == false && crd["metadata"]["annotations"][kKeepAnnotation])
    operations.push_back(put_entry(crd, "annotations", kKeepAnnotation, nullptr));
  if (!converts || converts_by_webhook(crd)) return operations;
  operations.push_back(put("/spec/conversion", dialects::copy_of(before["conversion"])));
  for (int index = 0; const Value& version : crd["spec"]["versions"].items()) {
    if (const auto served = before["served"][version["name"].text()].boolean())
      operations.push_back(put(fmt::format("/spec/versions/{}/served", index), *served));
    ++index;
  }
  return operations;
}

// Collects the work that the other scheduler cannot start, and reports each under its root owner.
class UnstartableWork {
 public:
  void add(const VisitedObject& visited, std::string cause) {
    const dialects::ObjectMeta& metadata = dialects::metadata_of(visited.object);
    const auto key = [&](std::string_view type, std::string_view name) {
      return fmt::format("{}/{}/{}", metadata.ns, type, name);
    };
    std::optional<dialects::OwnerReference> owner;
    if (visited.pod) owner = visited.pod->controller();
    if (visited.work && visited.work->has_parent()) owner = visited.work->owner;
    all_[key(admin::resource_name(visited.kind.name, visited.kind.group), metadata.name)] = {
        visited.target.label, owner ? key(owner->kind, owner->name) : "", std::move(cause),
        visited.pod && visited.pod->bound()};
  }

  void report(MigrationPlan& plan) {
    for (auto& [key, part] : all_) {
      Part& top = top_of(part);
      top.runs |= part.runs;
      if (top.cause.empty()) top.cause = part.cause;
    }
    for (auto& [key, part] : all_) {
      if (part.cause.empty() || &top_of(part) != &part) continue;
      (part.runs ? plan.running_out : plan.to_resubmit).push_back(part.label + ": " + part.cause);
    }
  }

 private:
  struct Part {
    std::string label;
    std::string owner;
    std::string cause;
    bool runs = false;
  };

  Part& top_of(Part& part) {
    constexpr int kDeepest = 16;  // owners can form a cycle
    Part* top = &part;
    for (int depth = 0; depth < kDeepest; ++depth) {
      const auto owner = all_.find(top->owner);
      if (owner == all_.end()) return *top;
      top = &owner->second;
    }
    return part;
  }

  std::map<std::string, Part> all_;
};

class RollbackPlanner {
 public:
  RollbackPlanner(http::Client& client, const OtherScheduler& other, const Setup& setup,
                  const Backup& backup)
      : client_(client), other_(other), setup_(setup), backup_(backup) {}

  // The other scheduler's webhooks are restored last, because they refuse writes until it has
  // started.
  MigrationPlan plan() && {
    find_muster();
    for (const Collection& collection : kWebhookCollections) remove(collection, admin::kOwnName);
    remove(kApiServices, "v1.views.muster.dev");
    ClusterInventory cluster_inventory(client_, other_);
    std::vector<Change> crds;
    cluster_inventory.visit_crds([&](const Value& crd) { give_crd(crd, crds); });
    cluster_inventory.visit_objects(setup_.settings,
                                    [&](const VisitedObject& visited) { give_object(visited); });
    unstartable_.report(plan_);
    std::ranges::move(crds, std::back_inserter(plan_.changes));
    for (const Collection& collection : kWebhookCollections) restore(collection);
    restore(kApiServices);
    remove(kBindings, guard_name(other_));
    const bool has_moved_in = remove(kPolicies, guard_name(other_));
    if (has_moved_in && !exists(backup_.file())) {
      plan_.unsupported.push_back(fmt::format("what moving in took from {}: there is no save at {}",
                                              other_.name, backup_.file().string()));
    }
    advise();
    return std::move(plan_);
  }

 private:
  void find_muster() {
    const auto leases = admin::list_own_leases(client_);
    if (!leases) throw admin::NotAllowed("list leases");
    std::vector<std::string> running;
    for (const admin::LeaseInfo& lease : *leases) {
      if (lease.is_live) running.push_back("Lease " + lease.key());
    }
    constexpr Collection kDeployments{"apps/v1", "Deployment", "deployments"};
    const auto look_at = [&](const Value& deployment) {
      if (deployment["spec"]["replicas"].integer() != 0)
        running.push_back(kDeployments.target(deployment).label);
    };
    visit_all(client_, kDeployments, look_at, fmt::format("metadata.name={}", admin::kOwnName));
    if (running.empty()) return;
    plan_.obstacles.push_back(fmt::format("Muster still runs; scale it to zero, and wait for: {}",
                                          fmt::join(running, ", ")));
  }

  // Plans the deletion of one of Muster's objects, and returns whether it exists.
  bool remove(const Collection& collection, const std::string& name) {
    const size_t count = plan_.changes.size();
    const auto remove_one = [&](const Value& object) {
      plan_.changes.push_back(deletion("delete Muster's", collection.target(object), object));
    };
    visit_all(client_, collection, remove_one, "metadata.name=" + name);
    return plan_.changes.size() > count;
  }

  // A webhook whose Service is gone is not restored, because it would refuse writes until the other
  // scheduler is installed again.
  bool can_come_back(const Value& service) {
    if (!service) return true;
    const std::string path = admin::collection_path("v1", service["namespace"].text(), "services") +
                             '/' + kube::escape(service["name"].text());
    const bool exists = admin::read_object(client_, path, "services").has_value();
    is_uninstalled_ |= !exists;
    return exists;
  }

  void restore(const Collection& collection) {
    std::map<std::string, json::value> latest;
    for (const Backup::Entry& entry : backup_.entries()) {
      if (entry.direction == Direction::Migrate && entry.path.starts_with(collection.path() + '/'))
        latest[entry.path] = entry.before;
    }
    formats::JsonParser parser;
    for (auto& [path, object] : latest) {
      if (admin::read_object(client_, path, std::string(collection.plural))) continue;
      const Value saved = parser.parse(json::serialize(object));
      const std::vector<Value> webhooks = saved["webhooks"].items();
      if (!can_come_back(webhooks.empty() ? saved["spec"]["service"]
                                          : webhooks[0]["clientConfig"]["service"]))
        continue;
      for (const char* field :
           {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"})
        dialects::mapping_at(object, {"metadata"}).erase(field);
      object.as_object().erase("status");
      object.as_object()["apiVersion"] = collection.api_version;
      object.as_object()["kind"] = collection.kind;
      plan_.changes.push_back(creation("restore", collection.path(), object));
    }
  }

  void give_crd(const Value& crd, std::vector<Change>& changes) {
    const Target target = kCrds.target(crd);
    if (install::is_musters(crd)) own_crds_.push_back(crd["metadata"]["name"].text());
    const json::value* before = backup_.taken_from(target.uid);
    if (!before) return;
    const std::string saved = json::serialize(*before);
    formats::JsonParser parser;
    const Value conversion = parser.parse(saved)["conversion"];
    const bool converts =
        conversion && can_come_back(conversion["webhook"]["clientConfig"]["service"]);
    const Edit edit = std::bind_front(restore_crd, saved, converts);
    if (!edit(crd).empty()) changes.push_back(alteration("restore", target, crd, edit, nullptr));
  }

  void alter(const VisitedObject& visited, std::string action, const Edit& edit,
             json::value before = {}) {
    if (edit(visited.manifest).empty()) return;
    plan_.changes.push_back(
        alteration(std::move(action), visited.target, visited.manifest, edit, std::move(before)));
  }

  void give_object(const VisitedObject& visited) {
    if (visited.is_live_work())
      unstartable_.add(visited, visited.pod ? give_pod(visited) : give_work(visited));
    if (other_ == kKueue) check_spelling(visited);
    const json::value* before = backup_.taken_from(visited.target.uid);
    const auto* record = std::get_if<dialects::KueueWorkload>(&visited.object);
    if (!before || (visited.pod && visited.pod->ended()) || (record && record->finished())) return;
    const std::vector<std::string> finalizers =
        formats::JsonParser().parse(json::serialize(*before))["finalizers"].texts();
    alter(visited, "restore the finalizer", std::bind_front(restore_finalizers, finalizers));
  }

  // Both return why the other scheduler cannot start the object's pods, or an empty text if it can.
  std::string give_pod(const VisitedObject& visited) {
    const dialects::Pod& pod = *visited.pod;
    const Value metadata = visited.manifest["metadata"];
    const bool is_kueues =
        metadata["labels"][kManagedLabel] || metadata["annotations"][kWorkloadAnnotation];
    const bool is_queued_alone = other_ == kKueue && !is_kueues &&
                                 !pod.queue_request->queue.empty() &&
                                 !(pod.owner && pod.owner->kind == dialects::kJobOwner);
    if (pod.bound()) {
      if (is_queued_alone) unfollowed_.push_back(visited.target.label);
      // A pod's replacement would name the same scheduler, since it comes from the same template.
      return pod.owner && pod.spec.common->scheduler == setup_.settings.scheduler_name
                 ? names_muster()
                 : "";
    }
    if (pod.spec.common->scheduler == setup_.settings.scheduler_name) return names_muster();
    if (is_kueues) return {};
    // A queued pod keeps its gate, or it would start without quota.
    if (is_queued_alone && has_gate(visited.spec(), dialects::kAdmissionGate)) {
      if (!pod.membership->group.empty()) return "Kueue takes a group's pods only as they are made";
      alter(visited, "leave the gate to Kueue", show_to_kueue);
      return {};
    }
    alter(visited, "lift Muster's gate", lift_own_gates,
          json::object{{"gates", dialects::copy_of(visited.manifest["spec"]["schedulingGates"])}});
    return {};
  }

  std::string give_work(const VisitedObject& visited) {
    const std::string spec = visited.spec();
    if (names_scheduler(spec, setup_.settings.scheduler_name)) return names_muster();
    const bool is_kueues =
        spec.find(fmt::format("\"{}\":", kWorkloadAnnotation)) != std::string::npos;
    if (!is_kueues &&
        (has_gate(spec, dialects::kAdmissionGate) || has_gate(spec, dialects::kTopologyGate)))
      return "its template has Muster's gate";
    if (!visited.work || !visited.work->suspended) return {};
    const std::vector<dialects::FieldKeys>& fields = visited.work->endpoint.api->suspend_at;
    if (visited.work->queue_request.queue.empty()) {
      alter(visited, "resume what Muster suspended", std::bind_front(resume, fields),
            json::object{{"suspended", true}});
    } else if (other_ == kKueue) {
      alter(visited, "leave the suspension to Kueue",
            std::bind_front(keep_last_suspension, fields));
    } else {
      return fmt::format("it waits in a queue that {} lacks", other_.name);
    }
    return {};
  }

  std::string names_muster() const {
    return "it names the scheduler " + setup_.settings.scheduler_name;
  }

  // Looks for fields in another version's spelling. Muster's CRDs store those, and Kueue's would
  // drop them.
  void check_spelling(const VisitedObject& visited) {
    if (!other_.has_group(visited.kind.group) || dialects::metadata_of(visited.object).old_api)
      return;
    for (const char* field : {"cohort", "parent", "admissionChecks", "kubeConfig"}) {
      if (!visited.manifest["spec"][field]) continue;
      plan_.unsupported.push_back(
          fmt::format("{}: Kueue's v1beta2 has no spec.{}; write it as that does",
                      visited.target.label, field));
    }
  }

  void advise() {
    plan_.advice.push_back(
        is_uninstalled_
            ? fmt::format("install {} again: its Service is gone, so its webhooks stay away",
                          other_.name)
            : fmt::format("start {} at once: until then, its webhooks may refuse new work",
                          other_.name));
    if (!own_crds_.empty()) {
      plan_.advice.push_back(
          fmt::format("apply {}'s CRDs over Muster's, and do not delete them: {}", other_.name,
                      admin::some_of(own_crds_)));
    }
    if (unfollowed_.empty()) return;
    plan_.advice.push_back(fmt::format(
        "delete these once they end, as Kueue does not follow them and keeps their quota: {}",
        fmt::join(unfollowed_, ", ")));
  }

  http::Client& client_;
  OtherScheduler other_;
  const Setup& setup_;
  const Backup& backup_;
  MigrationPlan plan_;
  UnstartableWork unstartable_;
  std::vector<std::string> unfollowed_;
  std::vector<std::string> own_crds_;
  bool is_uninstalled_ = false;
};

}  // namespace

MigrationPlan plan_rollback(http::Client& client, const OtherScheduler& other, const Setup& setup,
                            const Backup& backup) {
  return RollbackPlanner(client, other, setup, backup).plan();
}

}  // namespace muster::migration
