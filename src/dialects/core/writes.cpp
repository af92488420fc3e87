#include "dialects/core/writes.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/core/storage.h"
#include "dialects/core/template_encoding.h"
#include "dialects/json_edits.h"
#include "dialects/kueue/annotations.h"
#include "dialects/muster/timing_options.h"
#include "dialects/request_builders.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

constexpr size_t kMaxNoteBytes = 1024;  // the API server's limit

std::string pod_path(const ObjectMeta& pod) { return path_of("v1", "pods", pod); }

kube::Request set_condition(const ObjectMeta& pod, json::object precondition,
                            json::object condition) {
  json::array conditions;
  conditions.push_back(std::move(condition));
  const json::object patch = {{"metadata", std::move(precondition)},
                              {"status", json::object{{"conditions", std::move(conditions)}}}};
  return {"PATCH", pod_path(pod) + "/status", json::serialize(patch), kube::kStrategicMergePatch};
}

}  // namespace

Requests encode(const Bind& bind, const WriteContext& /*context*/) {
  json::object metadata = at_version(bind.object);
  metadata["name"] = bind.object.name;
  json::object annotations = mapping_of(bind.annotations);
  if (bind.rank) annotations[kRankAnnotation] = std::to_string(*bind.rank);
  if (bind.minimum) annotations[kMinimumAnnotation] = std::to_string(*bind.minimum);
  if (bind.backfilled) annotations[kBackfilledAnnotation] = "true";
  if (!annotations.empty()) metadata["annotations"] = std::move(annotations);
  const json::object binding = {{"apiVersion", "v1"},
                                {"kind", "Binding"},
                                {"metadata", std::move(metadata)},
                                {"target", {{"kind", "Node"}, {"name", bind.node}}}};
  return {{"POST", pod_path(bind.object) + "/binding", json::serialize(binding)}};
}

Requests encode(const Ungate& ungate, const WriteContext& /*context*/) {
  json::object patch = template_patch(ungate.current, ungate.current, ungate.edits);
  json::object& metadata = patch["metadata"].as_object();
  for (const auto& [key, value] : at_version(ungate.object)) metadata[key] = value;
  if (!ungate.node.empty()) metadata["annotations"].as_object()[kNodeAnnotation] = ungate.node;
  if (ungate.backfilled) metadata["annotations"].as_object()[kBackfilledAnnotation] = "true";
  patch["spec"].as_object()["schedulingGates"] = nullptr;
  return {merge_patch(pod_path(ungate.object), patch)};
}

Requests encode(const SetWaiting& waiting, const WriteContext& context) {
  json::object condition = {{"type", "PodScheduled"},
                            {"status", "False"},
                            {"reason", waiting.condition.reason},
                            {"message", waiting.condition.message}};
  if (waiting.is_first) condition["lastTransitionTime"] = format_time(context.time);
  return {set_condition(waiting.object, at_version(waiting.object), std::move(condition))};
}

Requests encode(const Evict& evict, const WriteContext& context) {
  const json::object same_pod = same_uid(evict.object);
  if (evict.uses_eviction_api) {
    const json::object eviction = {{"apiVersion", "policy/v1"},
                                   {"kind", "Eviction"},
                                   {"metadata", json::object{{"name", evict.object.name}}},
                                   {"deleteOptions", json::object{{"preconditions", same_pod}}}};
    return {{"POST", pod_path(evict.object) + "/eviction", json::serialize(eviction)}};
  }
  Requests requests = {set_condition(evict.object, same_pod,
                                     {{"type", "DisruptionTarget"},
                                      {"status", "True"},
                                      {"reason", evict.reason},
                                      {"message", evict.message},
                                      {"lastTransitionTime", format_time(context.time)}})};
  if (evict.removes_job_finalizer)
    requests.push_back(encode(RemoveJobFinalizer{evict.object}, context)[0]);
  if (evict.deletes)
    requests.push_back(delete_request(pod_path(evict.object), {{"preconditions", same_pod}}));
  return requests;
}

Requests encode(const RemoveJobFinalizer& removal, const WriteContext& /*context*/) {
  const json::object metadata = {
      {"uid", removal.object.uid},
      {"$deleteFromPrimitiveList/finalizers", json::array{kJobTrackingFinalizer}}};
  return {{"PATCH", pod_path(removal.object), json::serialize(json::object{{"metadata", metadata}}),
           kube::kStrategicMergePatch}};
}

Requests encode(const DeletePod& deletion, const WriteContext& /*context*/) {
  return {delete_in_background(pod_path(deletion.object), deletion.object)};
}

Requests encode(const ForceDelete& force, const WriteContext& /*context*/) {
  const json::object same_pod = same_uid(force.object);
  const json::object status = {{"phase", "Failed"}, {"message", force.message}};
  const json::object options = {{"preconditions", same_pod}, {"gracePeriodSeconds", 0}};
  Requests requests;
  if (force.fails) {
    requests.push_back(merge_patch(pod_path(force.object) + "/status",
                                   {{"metadata", same_pod}, {"status", status}}));
  }
  requests.push_back(delete_request(pod_path(force.object), options));
  return requests;
}

Requests encode(const FailPod& failure, const WriteContext& /*context*/) {
  const json::object status = {
      {"phase", "Failed"}, {"reason", "ApplicationRejected"}, {"message", failure.message}};
  return {merge_patch(pod_path(failure.object) + "/status",
                      {{"metadata", at_version(failure.object)}, {"status", status}})};
}

Requests encode(const DryRunPod& dry_run, const WriteContext& /*context*/) {
  const auto& [pods, owner, owner_api_version, node_selector, timeout] = dry_run.pod;
  json::object pod = parse_source(pods);
  json::object& metadata = pod["metadata"].as_object();
  metadata["generateName"] = dry_run.object.name + '-';
  metadata["labels"] = mapping_of(pods.labels);
  metadata["ownerReferences"] = owner_references(owner, owner_api_version, true);
  for (const auto& [key, value] : node_selector)
    mapping_at(pod["spec"], {"nodeSelector"})[key] = value;
  kube::Request request = create_pod_request(dry_run.object, std::move(pod));
  request.path += "?dryRun=All";
  request.timeout = timeout;
  return {std::move(request)};
}

Requests encode(const EditJob& edit, const WriteContext& /*context*/) {
  json::object pods = template_patch(edit.current, edit.original, edit.edits);
  json::array gates = spec_list(edit.original, "schedulingGates");
  if (edit.gates && !edit.original.common->has_admission_gate)
    gates.push_back(json::object{{"name", kTopologyGate}});
  pods["spec"].as_object()["schedulingGates"] = std::move(gates);
  json::object spec = {
      {"suspend", !edit.resumes}, {"parallelism", edit.parallelism}, {"template", std::move(pods)}};
  if (edit.completions) spec["completions"] = *edit.completions;

  const std::string path = path_of("batch/v1", "jobs", edit.object);
  if (!edit.has_start_time)
    return {merge_patch(path, {{"metadata", at_version(edit.object)}, {"spec", spec}})};
  return {merge_patch(path + "/status", {{"metadata", at_version(edit.object)},
                                         {"status", json::object{{"startTime", nullptr}}}}),
          merge_patch(path, {{"metadata", same_uid(edit.object)}, {"spec", spec}})};
}

Requests encode(const SetGroupStatus& change, const WriteContext& /*context*/) {
  const GroupStatus& status = change.status;
  json::object encoded = {{"conditions", encode_conditions(status.conditions)}};
  const std::string& type = change.endpoint.api->type;
  if (type == kCoschedulingType) encoded = {};
  if (!status.phase.empty()) {
    encoded.insert({{"phase", status.phase},
                    {"running", status.running},
                    {"succeeded", status.succeeded},
                    {"failed", status.failed}});
  }
  // Volcano's PodGroup has no status subresource.
  return {merge_patch(
      path_at(change.endpoint, change.object) + (type == kVolcanoGroupType ? "" : "/status"),
      {{"metadata", at_version(change.object)}, {"status", std::move(encoded)}})};
}

Requests encode(const BindVolume& bind, const WriteContext& /*context*/) {
  json::value patch = json::object{{"metadata", at_version(bind.object)}};
  mapping_at(patch, {"metadata", "annotations"})["pv.kubernetes.io/bound-by-controller"] = "yes";
  mapping_at(patch, {"spec", "claimRef"}) = {{"apiVersion", "v1"},
                                             {"kind", "PersistentVolumeClaim"},
                                             {"namespace", bind.claim.ns},
                                             {"name", bind.claim.name},
                                             {"uid", bind.claim.uid}};
  return {merge_patch(path_of("v1", "persistentvolumes", bind.object), patch.as_object())};
}

Requests encode(const SetSelectedNode& select, const WriteContext& /*context*/) {
  json::value patch = json::object{{"metadata", at_version(select.object)}};
  mapping_at(patch, {"metadata", "annotations"})[kSelectedNodeAnnotation] = select.node;
  return {merge_patch(path_of("v1", "persistentvolumeclaims", select.object), patch.as_object())};
}

Requests encode(const CreateEvent& event, const WriteContext& context) {
  const ObjectMeta& object = event.object;
  const json::object body = {
      {"metadata", json::object{{"generateName", "muster-"}}},
      {"eventTime", format_micro_time(context.time)},
      {"reportingController", "muster.dev/scheduler"},
      {"reportingInstance", context.instance},
      {"action", "Scheduling"},
      {"type", event.warning ? "Warning" : "Normal"},
      {"reason", event.reason},
      {"note", kube::shortened(fmt::format("{} {}", event.workload, event.note), kMaxNoteBytes)},
      {"regarding",
       {{"apiVersion", event.api_version},
        {"kind", event.kind},
        {"namespace", object.ns},
        {"name", object.name},
        {"uid", object.uid}}}};
  // Events about a cluster-scoped object go to the default namespace.
  const std::string ns = object.ns.empty() ? "default" : kube::escape(object.ns);
  return {{"POST", fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", ns),
           json::serialize(body)}};
}

}  // namespace muster::dialects
