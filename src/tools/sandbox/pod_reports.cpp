#include "tools/sandbox/pod_reports.h"

#include <algorithm>
#include <utility>

#include <absl/strings/numbers.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/muster/simulation_annotations.h"

namespace muster::sandbox {
namespace {

namespace json = boost::json;

std::string path_of(const BoundPod& pod) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}", pod.metadata.ns, pod.metadata.name);
}

kube::Request patch_status(const BoundPod& pod, json::object status) {
  const json::object patch{
      {"metadata", json::object{{"resourceVersion", pod.metadata.resource_version}}},
      {"status", std::move(status)}};
  return {.method = "PATCH",
          .path = path_of(pod) + "/status",
          .body = json::serialize(patch),
          .content_type = kube::kStrategicMergePatch};
}

// The status of a pod whose containers are all in `state`.
json::object status_with(const BoundPod& pod, const char* phase, const json::object& state,
                         Time now) {
  const bool ready = state.contains("running");
  json::array conditions;
  for (const char* type : {"ContainersReady", "Ready"}) {
    conditions.push_back(json::object{{"type", type},
                                      {"status", ready ? "True" : "False"},
                                      {"lastTransitionTime", format_time(now)}});
  }
  json::array containers;
  for (const auto& [name, image, vgpus] : pod.containers) {
    containers.push_back(json::object{
        {"name", name}, {"image", image}, {"ready", ready}, {"started", ready}, {"state", state}});
  }
  return {{"phase", phase}, {"conditions", conditions}, {"containerStatuses", containers}};
}

}  // namespace

ContainerScript::ContainerScript(const formats::Value& object) {
  const formats::Value annotations = object["metadata"]["annotations"];
  if (const formats::Value length = annotations[dialects::kRunsFor])
    runs_for = parse_duration(length.text());
  if (int code = 0; absl::SimpleAtoi(annotations[dialects::kExitCodeOnStop].text(), &code))
    exit_code_on_stop = code;
  if (std::string reason = annotations[dialects::kCannotStart].text(); !reason.empty())
    cannot_start = std::move(reason);
}

void ContainerScript::fill_in_from(const ContainerScript& job) {
  if (!runs_for) runs_for = job.runs_for;
  if (!exit_code_on_stop) exit_code_on_stop = job.exit_code_on_stop;
  if (!cannot_start) cannot_start = job.cannot_start;
}

BoundPod::BoundPod(const formats::Value& object)
    : Pod(dialects::decode_pod(object)), script(object), vgpus(object) {
  for (const formats::Value& container : object["spec"]["containers"].items()) {
    const int64_t count = container["resources"]["limits"][kVgpuNumber].integer().value_or(0);
    containers.push_back(
        {container["name"].text(), container["image"].text(), static_cast<size_t>(count)});
  }
  for (const formats::Value& container : object["status"]["containerStatuses"].items()) {
    waiting_reason = container["state"]["waiting"]["reason"].text();
  }
}

// A pod's start time is when its kubelet accepted it, whether or not a container starts.
kube::Request report_waiting(const BoundPod& pod, const std::string& reason, Time now) {
  const json::object state{{"waiting", json::object{{"reason", reason}}}};
  json::object status = status_with(pod, "Pending", state, now);
  status["startTime"] = format_time(std::min(pod.started, now));
  return patch_status(pod, std::move(status));
}

kube::Request report_running(const BoundPod& pod, Time now) {
  const json::object state{{"running", json::object{{"startedAt", format_time(now)}}}};
  json::object status = status_with(pod, "Running", state, now);
  status["startTime"] = format_time(std::min(pod.started, now));
  return patch_status(pod, std::move(status));
}

kube::Request report_exit(const BoundPod& pod, int exit_code, Time now) {
  const bool succeeded = exit_code == 0;
  const json::object state{
      {"terminated", json::object{{"exitCode", exit_code},
                                  {"reason", succeeded ? "Completed" : "Error"},
                                  {"finishedAt", format_time(now)}}}};
  return patch_status(pod, status_with(pod, succeeded ? "Succeeded" : "Failed", state, now));
}

kube::Request report_rejected(const BoundPod& pod, const std::string& lacking_resource) {
  const bool lacks_device = is_device(lacking_resource);
  const std::string cause = lacks_device ? "requested number of devices unavailable for "
                                         : "the node does not have enough ";
  return patch_status(
      pod, {{"phase", "Failed"},
            {"reason", lacks_device ? "UnexpectedAdmissionError" : "OutOf" + lacking_resource},
            {"message", "Pod was rejected: " + cause + lacking_resource}});
}

kube::Request report_failed_allocation(const BoundPod& pod) {
  return patch_status(pod, {{"phase", "Failed"},
                            {"reason", "UnexpectedAdmissionError"},
                            {"message",
                             "Pod was rejected: no pod has as many vGPUs left to allocate as its "
                             "container asks for"}});
}

kube::Request confirm_deletion(const BoundPod& pod) {
  const json::object options{
      {"gracePeriodSeconds", 0},
      {"preconditions", json::object{{"resourceVersion", pod.metadata.resource_version}}}};
  return {.method = "DELETE", .path = path_of(pod), .body = json::serialize(options)};
}

}  // namespace muster::sandbox
