#include "scheduler/cache/health/flaky_node_detector.h"

#include <algorithm>

namespace muster::cache {
namespace {

using namespace std::chrono_literals;
using dialects::Phase;
using dialects::Pod;

constexpr size_t kWorkloadsToSetAside = 3;
constexpr size_t kMostFailuresKept = 64;
constexpr Duration kStartUp = 30s;
constexpr Duration kFailureWindow = 15min;
constexpr Duration kTimeToShow = 1min;
constexpr int64_t kNodesPerOneAside = 10;

}  // namespace

void FlakyNodeDetector::on_pod_update(const PodRecord& record, const Pod& after) {
  if (!record.is_managed || !record.pod.live() || !after.bound() || after.metadata.deleting) return;
  const WorkloadId workload = record.root_owner->id;
  if (after.phase == Phase::Succeeded) node_failures_.erase(after.spec.node);
  const bool is_healthy = after.phase == Phase::Succeeded || (after.ready && !record.pod.ready);
  if (after.phase != Phase::Failed && !(is_healthy && failures_.contains(workload))) return;
  changes_.push_back({workload, record.id, after});
  changes_.back().pod.started = std::min(after.started, record.pod.started);
}

FlakyNodeDetector::Findings FlakyNodeDetector::recompute(const PodStore& pods,
                                                         const NodeHealth& health, Time now) {
  Findings findings;
  for (const auto& [workload, id, pod] : std::exchange(changes_, {})) {
    if (!pod.ended()) starting_replacements_.set(id, now + kStartUp);
    if (pod.phase == Phase::Succeeded) attribute_failures(workload, pod, now);
    if (pod.phase == Phase::Failed && record_failure(workload, pod, now))
      findings.nodes_to_avoid.emplace_back(workload, pod.spec.node);
  }
  while (const std::optional<PodId> id = starting_replacements_.take_due(now)) {
    const PodRecord* record = pods.find(*id);
    if (record && record->root_owner && record->running() && record->pod.ready)
      attribute_failures(record->root_owner->id, record->pod, now);
  }
  findings.nodes_to_set_aside = choose_nodes_to_set_aside(health, now);
  return findings;
}

// Returns whether the same member of the workload has failed on this node before.
bool FlakyNodeDetector::record_failure(WorkloadId workload, const Pod& pod, Time now) {
  const bool ran_a_while = pod.started != kNever && pod.started + kStartUp < now;
  // A pod that had been running does not count: a kubelet that reboots rejects its old pods if it
  // is back before its device plugin.
  if (pod.rejected_for_device && !ran_a_while) count_against_node(pod.spec.node, workload, now);
  if (pod.rejected || pod.disrupted || ran_a_while) return false;
  std::vector<Failure>& failures = failures_[workload];
  const bool is_repeated = std::ranges::any_of(failures, [&](const Failure& one) {
    return one.node == pod.spec.node && one.index == pod.completion_index;
  });
  if (failures.size() == kMostFailuresKept) failures.erase(failures.begin());
  failures.push_back({pod.spec.node, pod.completion_index, now});
  return is_repeated;
}

// Counts the failures of the member that `healthy` replaces against their nodes. A failure on the
// replacement's own node was not that node's fault.
void FlakyNodeDetector::attribute_failures(WorkloadId workload, const Pod& healthy, Time now) {
  const auto known = failures_.find(workload);
  if (known == failures_.end()) return;
  std::erase_if(known->second, [&](const Failure& failure) {
    // Creation times are rounded down to whole seconds.
    if (failure.index != healthy.completion_index || healthy.metadata.created + 1s < failure.time)
      return false;
    if (failure.node != healthy.spec.node && failure.time + kFailureWindow >= now)
      count_against_node(failure.node, workload, now);
    return true;
  });
  if (known->second.empty()) failures_.erase(known);
}

void FlakyNodeDetector::count_against_node(const std::string& node, WorkloadId workload, Time now) {
  node_failures_[node][workload] = now;
  dirty_nodes_.insert(node);
}

std::vector<std::string> FlakyNodeDetector::choose_nodes_to_set_aside(const NodeHealth& health,
                                                                      Time now) {
  std::vector<std::string> nodes;
  for (const std::string& node : std::exchange(dirty_nodes_, {})) {
    std::erase_if(pending_set_aside_, [&](const auto& entry) {
      return entry.second + kTimeToShow < now || health.is_set_aside(entry.first);
    });
    std::map<WorkloadId, Time>& failed_workloads = node_failures_[node];
    std::erase_if(failed_workloads,
                  [&](const auto& entry) { return entry.second + kFailureWindow < now; });
    const int64_t aside = health.nodes_set_aside() + std::ssize(pending_set_aside_);
    const bool is_within_limit =
        health.nodes() > 1 && aside < std::max<int64_t>(1, health.nodes() / kNodesPerOneAside);
    if (failed_workloads.size() < kWorkloadsToSetAside || !is_within_limit ||
        health.is_set_aside(node))
      continue;
    node_failures_.erase(node);
    pending_set_aside_[node] = now;
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace muster::cache
