#include "dialects/kueue/writes.h"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/kueue/pod_set_encoding.h"
#include "dialects/request_builders.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

std::string kueue_path(std::string_view plural, const ObjectMeta& object) {
  return path_of(kueue_api_version(object), plural, object);
}

json::object encode_workload_spec(const KueueWorkload& workload, size_t max_pod_sets) {
  json::object spec = {{"queueName", workload.spec.queue},
                       {"priority", workload.spec.priority},
                       {"active", true},
                       {"podSets", encode_pod_sets(workload.pod_sets, max_pod_sets)}};
  if (workload.time_limit)
    spec["maximumExecutionTimeSeconds"] = *workload.time_limit / std::chrono::seconds(1);
  if (workload.priority_class.empty()) return spec;
  if (workload.metadata.old_api) {
    spec["priorityClassName"] = workload.priority_class;
    spec["priorityClassSource"] = "kueue.x-k8s.io/workloadpriorityclass";
  } else {
    spec["priorityClassRef"] = {{"group", "kueue.x-k8s.io"},
                                {"kind", "WorkloadPriorityClass"},
                                {"name", workload.priority_class}};
  }
  return spec;
}

json::array encode_evictions(const std::map<std::string, int>& counts) {
  json::array list;
  for (const auto& [reason, count] : counts)
    list.push_back(json::object{{"reason", reason}, {"underlyingCause", ""}, {"count", count}});
  return list;
}

// Lists one amount of each use, grouped by flavor. The uses of a flavor are adjacent.
json::array encode_uses(const QueueStatus& status, Amount QueueStatus::Use::* amount,
                        bool with_borrowed) {
  json::array flavors;
  const std::string* last = nullptr;
  for (const QueueStatus::Use& use : status.uses) {
    if (!last || *last != use.flavor)
      flavors.push_back({{"name", use.flavor}, {"resources", json::array()}});
    last = &use.flavor;
    json::object resource = {{"name", use.resource}, {"total", use.quantity(use.*amount)}};
    if (with_borrowed)
      resource["borrowed"] =
          use.quantity(std::max<Amount>(0, use.*amount - use.scale() * use.nominal));
    flavors.back().at("resources").as_array().push_back(std::move(resource));
  }
  return flavors;
}

kube::Request elastic_quota_status(const SetQueueStatus& change) {
  json::object used;
  for (const QueueStatus::Use& use : change.status.uses)
    used[use.resource] = use.quantity(use.reserved);
  return merge_patch(
      path_of("scheduling.x-k8s.io/v1alpha1", "elasticquotas", change.object) + "/status",
      {{"metadata", same_uid(change.object)}, {"status", json::object{{"used", std::move(used)}}}});
}

}  // namespace

Requests encode(const CreateWorkload& create, const WriteContext& /*context*/) {
  const KueueWorkload& workload = create.workload;
  json::array owners;
  for (const auto& [kind, name, uid] : workload.owners) {
    owners.push_back({{"apiVersion", workload.owners_api_version},
                      {"kind", kind.substr(0, kind.find('.'))},
                      {"name", name},
                      {"uid", uid},
                      {"controller", !workload.of_group}});
  }
  json::object metadata = {{"name", create.object.name}, {"ownerReferences", std::move(owners)}};
  if (workload.of_group) {
    metadata["annotations"].emplace_object()[kGroupWorkloadAnnotation] = "true";
  } else {
    metadata["labels"].emplace_object()["kueue.x-k8s.io/job-uid"] = workload.owners.at(0).uid;
  }
  const json::object body = {{"apiVersion", kueue_api_version(create.object)},
                             {"kind", "Workload"},
                             {"metadata", std::move(metadata)},
                             {"spec", encode_workload_spec(workload, create.max_pod_sets)}};
  return {create_request(kueue_path("workloads", create.object), json::serialize(body))};
}

Requests encode(const PatchWorkloadSpec& change, const WriteContext& /*context*/) {
  const auto& [queue, priority, active] = change.spec;
  return {
      merge_patch(kueue_path("workloads", change.object),
                  {{"metadata", at_version(change.object)},
                   {"spec", {{"queueName", queue}, {"priority", priority}, {"active", active}}}})};
}

Requests encode(const SetWorkloadStatus& change, const WriteContext& /*context*/) {
  const WorkloadStatus& status = change.status;
  json::object encoded = encode_pod_set_status(change);
  encoded["requeueState"] = nullptr;
  if (status.retries > 0 || status.requeue_at) {
    encoded["requeueState"] = {
        {"count", status.retries},
        {"requeueAt",
         status.requeue_at ? json::value(format_time(*status.requeue_at)) : json::value()}};
  }
  if (!status.evictions.empty()) {
    encoded["schedulingStats"] = json::object{{"evictions", encode_evictions(status.evictions)}};
    encoded[change.object.old_api ? "accumulatedPastExexcutionTimeSeconds"
                                  : "accumulatedPastExecutionTimeSeconds"] =
        status.past_run_time / std::chrono::seconds(1);
  }
  if (change.sets_cluster)
    encoded["clusterName"] = status.cluster.empty() ? json::value() : json::string(status.cluster);
  if (change.sets_checks) {
    constexpr std::array kStates = {"Pending", "Ready", "Retry", "Rejected"};
    json::array& checks = encoded["admissionChecks"].emplace_array();
    for (const AdmissionCheckState& check : status.checks) {
      checks.push_back({{"name", check.name},
                        {"state", kStates.at(static_cast<size_t>(check.state))},
                        {"message", check.message},
                        {"lastTransitionTime", format_time(check.since)}});
    }
  }
  return {merge_patch(kueue_path("workloads", change.object) + "/status",
                      {{"metadata", at_version(change.object)}, {"status", std::move(encoded)}})};
}

Requests encode(const DeleteWorkload& deletion, const WriteContext& /*context*/) {
  const std::string path = kueue_path("workloads", deletion.object);
  json::object metadata = at_version(deletion.object);
  if (!deletion.object.has_finalizers)
    return {delete_request(path, {{"preconditions", std::move(metadata)}})};
  metadata["finalizers"] = nullptr;
  const json::object options = {{"preconditions", same_uid(deletion.object)}};
  return {merge_patch(path, {{"metadata", std::move(metadata)}}), delete_request(path, options)};
}

Requests encode(const SetQueueStatus& change, const WriteContext& /*context*/) {
  using enum SetQueueStatus::Kind;
  const QueueStatus& status = change.status;
  if (change.kind == ElasticQuota) return {elastic_quota_status(change)};
  json::object encoded = {{"conditions", encode_conditions(status.conditions)}};
  if (change.kind != Cohort) {
    const bool is_cluster = change.kind == ClusterQueue;
    encoded["pendingWorkloads"] = status.pending;
    encoded["reservingWorkloads"] = status.reserving;
    encoded["admittedWorkloads"] = status.admitted;
    encoded["flavorsReservation"] = encode_uses(status, &QueueStatus::Use::reserved, is_cluster);
    encoded[!is_cluster && change.object.old_api ? "flavorUsage" : "flavorsUsage"] =
        encode_uses(status, &QueueStatus::Use::admitted, is_cluster);
  }
  if (status.weighted_share || status.past_usage) {
    encoded["fairSharing"] = json::object{{"weightedShare", status.weighted_share.value_or(0)}};
  }
  if (status.past_usage) {
    json::object consumed;
    for (const auto& [resource, units] : status.past_usage->amounts)
      consumed[resource] = fmt::format("{:.3f}", units);
    encoded["fairSharing"].as_object()["admissionFairSharingStatus"] = {
        {"consumedResources", consumed}, {"lastUpdate", format_time(status.past_usage->as_of)}};
  }
  constexpr std::array kPlurals = {"clusterqueues", "localqueues", "cohorts"};
  return {merge_patch(
      kueue_path(kPlurals.at(static_cast<size_t>(change.kind)), change.object) + "/status",
      {{"metadata", same_uid(change.object)}, {"status", std::move(encoded)}})};
}

Requests encode(const SetConditions& change, const WriteContext& /*context*/) {
  return {merge_patch(
      kueue_path(change.plural, change.object) + "/status",
      {{"metadata", at_version(change.object)},
       {"status", json::object{{"conditions", encode_conditions(change.conditions)}}}})};
}

}  // namespace muster::dialects
