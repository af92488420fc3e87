#include "live/requests.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/job.h"

namespace muster::live {
namespace {

namespace json = boost::json;
using dialects::Metadata;
using Requests = std::vector<kube::Request>;

constexpr size_t kMaxNoteBytes = 1024;  // the API server's limit

std::string path_of(std::string_view root, std::string_view plural, const Metadata& object) {
  return fmt::format("{}/namespaces/{}/{}/{}", root, kube::escape(object.space), plural,
                     kube::escape(object.name));
}

std::string pod_path(const Metadata& pod) { return path_of("/api/v1", "pods", pod); }

json::object at_version(const Metadata& object) {
  return {{"uid", object.uid}, {"resourceVersion", object.version}};
}

kube::Request set_condition(const Metadata& pod, json::object precondition,
                            json::object condition) {
  json::array conditions;
  conditions.push_back(std::move(condition));
  const json::object patch = {{"metadata", std::move(precondition)},
                              {"status", json::object{{"conditions", std::move(conditions)}}}};
  return {"PATCH", pod_path(pod) + "/status", json::serialize(patch), kube::kStrategicMergePatch};
}

Requests encode(const control::Bind& bind, const Signature& /*signature*/) {
  json::object metadata = at_version(bind.pod);
  metadata["name"] = bind.pod.name;
  if (bind.rank) {
    metadata["annotations"].emplace_object()[dialects::kRankAnnotation] =
        std::to_string(*bind.rank);
  }
  const json::object binding = {{"apiVersion", "v1"},
                                {"kind", "Binding"},
                                {"metadata", std::move(metadata)},
                                {"target", {{"kind", "Node"}, {"name", bind.node}}}};
  return {{"POST", pod_path(bind.pod) + "/binding", json::serialize(binding)}};
}

Requests encode(const control::SetWaiting& waiting, const Signature& signature) {
  json::object condition = {{"type", "PodScheduled"},
                            {"status", "False"},
                            {"reason", waiting.condition.reason},
                            {"message", waiting.condition.message}};
  if (waiting.begins) condition["lastTransitionTime"] = format_time(signature.time);
  return {set_condition(waiting.pod, at_version(waiting.pod), std::move(condition))};
}

// Not through the eviction API: a disruption budget would keep a gang that does no work.
Requests encode(const control::Evict& evict, const Signature& signature) {
  const json::object same_pod = {{"uid", evict.pod.uid}};
  return {
      set_condition(evict.pod, same_pod,
                    {{"type", "DisruptionTarget"},
                     {"status", "True"},
                     {"reason", "ReleasedByScheduler"},
                     {"message", evict.message},
                     {"lastTransitionTime", format_time(signature.time)}}),
      {"DELETE", pod_path(evict.pod), json::serialize(json::object{{"preconditions", same_pod}})}};
}

Requests encode(const control::SetReleased& change, const Signature& signature) {
  json::object metadata = at_version(change.job);
  json::value& mark = metadata["annotations"].emplace_object()[dialects::kReleasedAnnotation];
  if (change.released) mark = format_time(signature.time);
  const json::object patch = {{"metadata", std::move(metadata)},
                              {"spec", json::object{{"suspend", change.released}}}};
  return {{"PATCH", path_of("/apis/batch/v1", "jobs", change.job), json::serialize(patch),
           kube::kMergePatch}};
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

Requests requests_for(const control::Write& write, const Signature& signature) {
  return std::visit([&](const auto& action) { return encode(action, signature); }, write.action);
}

control::Outcome outcome_of(const kube::Response& response) {
  if (response.ok()) return {};
  return {kind_of(response.status), kube::describe(response),
          response.retry_after.value_or(Duration::zero())};
}

}  // namespace muster::live
