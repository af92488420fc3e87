#include "scheduler/cache/health/pod_issues.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {

using dialects::Pod;

bool is_stuck(const Pod& pod, const NodeHealth& health) {
  return pod.metadata.deleting && pod.bound() && health.not_ready_since(pod.spec.node) != kNever;
}

std::string describe_stuck(const Pod& pod) {
  return fmt::format(
      "waits for the pod {0} to end, and its node {1} is not ready; once that node is shut down, "
      "run: kubectl taint node {1} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute",
      pod.metadata.name, pod.spec.node);
}

std::string describe_start_delay(const Pod& pod) {
  const auto& [reason, message, since] = *pod.start_delay;
  return fmt::format("the pod {} {} on {}: {}{}{}", pod.metadata.name,
                     pod.start_delay->is_error() ? "cannot start" : "has not started",
                     pod.spec.node, reason, message.empty() ? "" : ": ", message);
}

std::string describe_pod_issue(const WorkloadEntry& entry, const NodeHealth& health) {
  const Pod* delayed = nullptr;
  for (const auto& [id, record] : entry.pods) {
    const Pod& pod = record->pod;
    if (id == entry.stuck_pod) return describe_stuck(pod);
    if (!record->running()) continue;
    if (health.not_ready_since(pod.spec.node) != kNever)
      return fmt::format("the pod {} is on {}, which is not ready", pod.metadata.name,
                         pod.spec.node);
    if (const auto notice = health.notices().find(pod.spec.node);
        notice != health.notices().end() && notice->second.is_urgent)
      return fmt::format("the pod {} has not moved, though {}", pod.metadata.name,
                         notice->second.cause);
    if (pod.start_delay &&
        (!delayed || (pod.start_delay->is_error() && !delayed->start_delay->is_error())))
      delayed = &pod;
  }
  return delayed ? describe_start_delay(*delayed) : "";
}

// A replacement is created after the loss that it repairs, so any loss before the youngest running
// member started has been repaired.
Time partial_gang_since(const WorkloadEntry& entry) {
  Time last_whole{};
  for (const auto& [id, record] : entry.pods) {
    if (!record->running()) continue;
    const Pod& pod = record->pod;
    last_whole = std::max(last_whole, pod.started == kNever ? pod.metadata.created : pod.started);
  }
  if (last_whole == Time{}) return kNever;
  Time since = kNever;
  for (const auto& [id, record] : entry.pods) {
    const Pod& pod = record->pod;
    if (record->waiting()) since = std::min(since, std::max(last_whole, pod.metadata.created));
    if (!pod.live() && pod.phase != dialects::Phase::Succeeded && pod.stopped >= last_whole)
      since = std::min(since, pod.stopped);
  }
  const dialects::Condition* ready =
      entry.kueue_workload ? entry.kueue_workload->status.conditions.find("PodsReady") : nullptr;
  return since == kNever && ready && !ready->is_true ? std::max(last_whole, ready->since) : since;
}

}  // namespace muster::cache
