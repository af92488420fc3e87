#include "service/requests.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/core/job.h"
#include "dialects/json_edits.h"
#include "service/encoding.h"

namespace muster::service {
namespace {

namespace json = boost::json;
using dialects::ObjectMeta;

constexpr size_t kMaxNoteBytes = 1024;  // the API server's limit

std::string pod_path(const ObjectMeta& pod) { return path_of("/api/v1", "pods", pod); }

kube::Request set_condition(const ObjectMeta& pod, json::object precondition,
                            json::object condition) {
  json::array conditions;
  conditions.push_back(std::move(condition));
  const json::object patch = {{"metadata", std::move(precondition)},
                              {"status", json::object{{"conditions", std::move(conditions)}}}};
  return {"PATCH", pod_path(pod) + "/status", json::serialize(patch), kube::kStrategicMergePatch};
}

Requests encode(const controllers::Bind& bind, const WriteContext& /*signature*/) {
  json::object metadata = at_version(bind.object);
  metadata["name"] = bind.object.name;
  json::object annotations;
  for (const auto& [key, value] : bind.annotations) annotations[key] = value;
  if (bind.rank) annotations[dialects::kRankAnnotation] = std::to_string(*bind.rank);
  if (bind.minimum) annotations[dialects::kMinimumAnnotation] = std::to_string(*bind.minimum);
  if (bind.backfilled) annotations[dialects::kBackfilledAnnotation] = "true";
  if (!annotations.empty()) metadata["annotations"] = std::move(annotations);
  const json::object binding = {{"apiVersion", "v1"},
                                {"kind", "Binding"},
                                {"metadata", std::move(metadata)},
                                {"target", {{"kind", "Node"}, {"name", bind.node}}}};
  return {{"POST", pod_path(bind.object) + "/binding", json::serialize(binding)}};
}

Requests encode(const controllers::SetWaiting& waiting, const WriteContext& context) {
  json::object condition = {{"type", "PodScheduled"},
                            {"status", "False"},
                            {"reason", waiting.condition.reason},
                            {"message", waiting.condition.message}};
  if (waiting.is_first) condition["lastTransitionTime"] = format_time(context.time);
  return {set_condition(waiting.object, at_version(waiting.object), std::move(condition))};
}

Requests encode(const controllers::RemoveJobFinalizer& remove_job_finalizer,
                const WriteContext& /*signature*/) {
  const json::object metadata = {
      {"uid", remove_job_finalizer.object.uid},
      {"$deleteFromPrimitiveList/finalizers", json::array{dialects::kJobTrackingFinalizer}}};
  return {{"PATCH", pod_path(remove_job_finalizer.object),
           json::serialize(json::object{{"metadata", metadata}}), kube::kStrategicMergePatch}};
}

Requests encode(const controllers::ForceDelete& force, const WriteContext& /*signature*/) {
  const json::object same_pod = {{"uid", force.object.uid}};
  const json::object status = {{"phase", "Failed"}, {"message", force.message}};
  const json::object options = {{"preconditions", same_pod}, {"gracePeriodSeconds", 0}};
  Requests requests;
  if (force.fails) {
    requests.push_back(merge_patch(pod_path(force.object) + "/status",
                                   {{"metadata", same_pod}, {"status", status}}));
  }
  requests.push_back({"DELETE", pod_path(force.object), json::serialize(options)});
  return requests;
}

// A gang does not go through the eviction API: a budget would keep half of it, which does no work.
Requests encode(const controllers::Evict& evict, const WriteContext& context) {
  const json::object same_pod = {{"uid", evict.object.uid}};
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
    requests.push_back(encode(controllers::RemoveJobFinalizer{evict.object}, context)[0]);
  if (evict.deletes) {
    requests.push_back({"DELETE", pod_path(evict.object),
                        json::serialize(json::object{{"preconditions", same_pod}})});
  }
  return requests;
}

Requests encode(const controllers::SetSuspended& change, const WriteContext& context) {
  json::object metadata = at_version(change.object);
  json::value& mark = metadata["annotations"].emplace_object()[dialects::kReleasedAnnotation];
  if (change.released) mark = format_time(context.time);
  json::value patch = json::object{{"metadata", std::move(metadata)}};
  for (const dialects::FieldKeys& field : change.endpoint.api->suspend_at)
    dialects::field_at(patch, field) = change.suspended;
  const std::string path = path_at(change.endpoint, change.object);
  if (change.gated.empty()) return {merge_patch(path, patch.as_object())};
  patch.at("metadata").as_object().erase("resourceVersion");
  return {add_gates(path, change), merge_patch(path, patch.as_object())};
}

Requests encode(const controllers::SetGroupStatus& change, const WriteContext& /*signature*/) {
  const dialects::GroupStatus& status = change.status;
  json::object encoded = {{"conditions", encode_conditions(status.conditions)}};
  const std::string& type = change.endpoint.api->type;
  if (type == dialects::kCoschedulingType) encoded = {};
  if (!status.phase.empty()) {
    encoded.insert({{"phase", status.phase},
                    {"running", status.running},
                    {"succeeded", status.succeeded},
                    {"failed", status.failed}});
  }
  // Volcano's kind has no status subresource.
  return {merge_patch(path_at(change.endpoint, change.object) +
                          (type == dialects::kVolcanoGroupType ? "" : "/status"),
                      {{"metadata", at_version(change.object)}, {"status", std::move(encoded)}})};
}

// Applying it creates it if need be, under a name that RBAC can hold us to.
Requests encode(const controllers::SaveHistory& save, const WriteContext& /*signature*/) {
  json::object data;
  for (const auto& [key, text] : dialects::encode_history(save.history)) data[key] = text;
  const json::object body = {{"apiVersion", "v1"},
                             {"kind", "ConfigMap"},
                             {"metadata", json::object{{"name", save.object.name}}},
                             {"data", std::move(data)}};
  return {apply_object(path_of("/api/v1", "configmaps", save.object), body)};
}

Requests encode(const controllers::CreateEvent& event, const WriteContext& context) {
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
  // The events of what has no namespace are kept in this one.
  const std::string ns = object.ns.empty() ? "default" : kube::escape(object.ns);
  return {{"POST", fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", ns),
           json::serialize(body)}};
}

}  // namespace

std::string path_of(std::string_view root, std::string_view plural, const ObjectMeta& object) {
  const std::string ns = object.ns.empty() ? "" : "/namespaces/" + kube::escape(object.ns);
  return fmt::format("{}{}/{}/{}", root, ns, plural, kube::escape(object.name));
}

std::string path_at(const dialects::ApiEndpoint& endpoint, const ObjectMeta& object) {
  return path_of("/apis/" + endpoint.api_version(), endpoint.api->plural, object);
}

json::object at_version(const ObjectMeta& object) {
  return {{"uid", object.uid}, {"resourceVersion", object.resource_version}};
}

json::array encode_conditions(const dialects::Conditions& conditions) {
  json::array list;
  for (const auto& [type, holds, reason, message, since] : conditions) {
    list.push_back({{"type", type},
                    {"status", holds ? "True" : "False"},
                    {"reason", reason},
                    {"message", message},
                    {"lastTransitionTime", format_time(since)}});
  }
  return list;
}

kube::Request merge_patch(std::string path, const json::object& patch) {
  return {"PATCH", std::move(path), json::serialize(patch), kube::kMergePatch};
}

kube::Request apply_object(const std::string& path, const json::object& object) {
  return {"PATCH", path + "?fieldManager=muster&force=true", json::serialize(object),
          "application/apply-patch+yaml"};
}

Requests requests_for(const controllers::Write& write, const WriteContext& context) {
  return std::visit([&](const auto& action) { return encode(action, context); }, write.any_write);
}

}  // namespace muster::service
