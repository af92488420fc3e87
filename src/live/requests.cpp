#include "live/requests.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/job.h"
#include "live/encoding.h"

namespace muster::live {
namespace {

namespace json = boost::json;
using dialects::Metadata;

constexpr size_t kMaxNoteBytes = 1024;  // the API server's limit

std::string pod_path(const Metadata& pod) { return path_of("/api/v1", "pods", pod); }

kube::Request set_condition(const Metadata& pod, json::object precondition,
                            json::object condition) {
  json::array conditions;
  conditions.push_back(std::move(condition));
  const json::object patch = {{"metadata", std::move(precondition)},
                              {"status", json::object{{"conditions", std::move(conditions)}}}};
  return {"PATCH", pod_path(pod) + "/status", json::serialize(patch), kube::kStrategicMergePatch};
}

Requests encode(const control::Bind& bind, const Signature& /*signature*/) {
  json::object metadata = at_version(bind.object);
  metadata["name"] = bind.object.name;
  if (bind.rank) {
    metadata["annotations"].emplace_object()[dialects::kRankAnnotation] =
        std::to_string(*bind.rank);
  }
  const json::object binding = {{"apiVersion", "v1"},
                                {"kind", "Binding"},
                                {"metadata", std::move(metadata)},
                                {"target", {{"kind", "Node"}, {"name", bind.node}}}};
  return {{"POST", pod_path(bind.object) + "/binding", json::serialize(binding)}};
}

Requests encode(const control::SetWaiting& waiting, const Signature& signature) {
  json::object condition = {{"type", "PodScheduled"},
                            {"status", "False"},
                            {"reason", waiting.condition.reason},
                            {"message", waiting.condition.message}};
  if (waiting.begins) condition["lastTransitionTime"] = format_time(signature.time);
  return {set_condition(waiting.object, at_version(waiting.object), std::move(condition))};
}

// Not through the eviction API: a budget would keep half a gang, which does no work.
Requests encode(const control::Evict& evict, const Signature& signature) {
  const json::object same_pod = {{"uid", evict.object.uid}};
  Requests requests = {set_condition(evict.object, same_pod,
                                     {{"type", "DisruptionTarget"},
                                      {"status", "True"},
                                      {"reason", evict.reason},
                                      {"message", evict.message},
                                      {"lastTransitionTime", format_time(signature.time)}})};
  if (evict.deletes) {
    requests.push_back({"DELETE", pod_path(evict.object),
                        json::serialize(json::object{{"preconditions", same_pod}})});
  }
  return requests;
}

Requests encode(const control::SetSuspended& change, const Signature& signature) {
  json::object metadata = at_version(change.object);
  json::value& mark = metadata["annotations"].emplace_object()[dialects::kReleasedAnnotation];
  if (change.released) mark = format_time(signature.time);
  const json::object patch = {{"metadata", std::move(metadata)},
                              {"spec", json::object{{"suspend", change.suspended}}}};
  return {merge_patch(path_of("/apis/batch/v1", "jobs", change.object), patch)};
}

Requests encode(const control::Announce& event, const Signature& signature) {
  const Metadata& object = event.object;
  const json::object body = {
      {"metadata", json::object{{"generateName", "muster-"}}},
      {"eventTime", format_micro_time(signature.time)},
      {"reportingController", "muster.dev/scheduler"},
      {"reportingInstance", signature.instance},
      {"action", "Scheduling"},
      {"type", event.warning ? "Warning" : "Normal"},
      {"reason", event.reason},
      {"note", kube::shortened(fmt::format("{} {}", event.workload, event.note), kMaxNoteBytes)},
      {"regarding",
       {{"apiVersion", event.kind == "Job" ? "batch/v1" : "v1"},
        {"kind", event.kind},
        {"namespace", object.space},
        {"name", object.name},
        {"uid", object.uid}}}};
  return {{"POST",
           fmt::format("/apis/events.k8s.io/v1/namespaces/{}/events", kube::escape(object.space)),
           json::serialize(body)}};
}

control::Outcome::Kind kind_of(int status) {
  using enum control::Outcome::Kind;
  if (status == 404 || status == 409) return Outdated;
  if (status == 429) return Throttled;
  return status >= 400 && status < 500 && status != 408 ? Refused : Unknown;
}

}  // namespace

std::string path_of(std::string_view root, std::string_view plural, const Metadata& object) {
  const std::string space = object.space.empty() ? "" : "/namespaces/" + kube::escape(object.space);
  return fmt::format("{}{}/{}/{}", root, space, plural, kube::escape(object.name));
}

json::object at_version(const Metadata& object) {
  return {{"uid", object.uid}, {"resourceVersion", object.version}};
}

kube::Request merge_patch(std::string path, const json::object& patch) {
  return {"PATCH", std::move(path), json::serialize(patch), kube::kMergePatch};
}

Requests requests_for(const control::Write& write, const Signature& signature) {
  return std::visit([&](const auto& action) { return encode(action, signature); }, write.action);
}

control::Outcome outcome_of(const kube::Response& response) {
  if (response.ok()) return {};
  return {kind_of(response.status), kube::describe(response),
          response.retry_after.value_or(Duration::zero())};
}

}  // namespace muster::live
