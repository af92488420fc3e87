#include "assembly/health/blame.h"

#include <algorithm>

namespace muster::assembly {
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

void Blame::note_change(const PodRecord& record, const Pod& after) {
  if (!record.steered || !record.pod.live() || !after.bound() || after.metadata.deleting) return;
  const WorkloadId workload = record.home->id;
  if (after.phase == Phase::Succeeded) accusations_.erase(after.spec.node);
  const bool does_well = after.phase == Phase::Succeeded || (after.ready && !record.pod.ready);
  if (after.phase != Phase::Failed && !(does_well && failures_.contains(workload))) return;
  changes_.push_back({workload, record.id, after});
  changes_.back().pod.started = std::min(after.started, record.pod.started);
}

Blame::Findings Blame::settle(const PodStore& pods, const NodeHealth& health, Time now) {
  Findings findings;
  for (const auto& [workload, id, pod] : std::exchange(changes_, {})) {
    if (!pod.ended()) trials_.set(id, now + kStartUp);
    if (pod.phase == Phase::Succeeded) compare_with(workload, pod, now);
    if (pod.phase == Phase::Failed && note_failure(workload, pod, now))
      findings.to_shun.emplace_back(workload, pod.spec.node);
  }
  while (const std::optional<PodId> id = trials_.take_due(now)) {
    const PodRecord* record = pods.find(*id);
    if (record && record->home && record->running() && record->pod.ready)
      compare_with(record->home->id, record->pod, now);
  }
  findings.nodes = convict(health, now);
  return findings;
}

// Returns whether the same member has failed there before.
bool Blame::note_failure(WorkloadId workload, const Pod& pod, Time now) {
  const bool ran_a_while = pod.started != kNever && pod.started + kStartUp < now;
  // After a reboot a kubelet rejects its old pods too, if it is back before its device plugin.
  if (pod.found_no_device && !ran_a_while) accuse(pod.spec.node, workload, now);
  if (pod.rejected || pod.disrupted || ran_a_while) return false;
  std::vector<Failure>& failures = failures_[workload];
  const bool is_repeated = std::ranges::any_of(failures, [&](const Failure& one) {
    return one.node == pod.spec.node && one.index == pod.completion_index;
  });
  if (failures.size() == kMostFailuresKept) failures.erase(failures.begin());
  failures.push_back({pod.spec.node, pod.completion_index, now});
  return is_repeated;
}

// A failure on the node where the replacement does well was not that node's fault.
void Blame::compare_with(WorkloadId workload, const Pod& sound, Time now) {
  const auto known = failures_.find(workload);
  if (known == failures_.end()) return;
  std::erase_if(known->second, [&](const Failure& failure) {
    // A creation time has only whole seconds.
    if (failure.index != sound.completion_index || sound.metadata.created + 1s < failure.time)
      return false;
    if (failure.node != sound.spec.node && failure.time + kFailureWindow >= now)
      accuse(failure.node, workload, now);
    return true;
  });
  if (known->second.empty()) failures_.erase(known);
}

void Blame::accuse(const std::string& node, WorkloadId workload, Time now) {
  accusations_[node][workload] = now;
  accused_.insert(node);
}

std::vector<std::string> Blame::convict(const NodeHealth& health, Time now) {
  std::vector<std::string> nodes;
  for (const std::string& node : std::exchange(accused_, {})) {
    std::erase_if(convicted_, [&](const auto& entry) {
      return entry.second + kTimeToShow < now || health.is_set_aside(entry.first);
    });
    std::map<WorkloadId, Time>& accusers = accusations_[node];
    std::erase_if(accusers, [&](const auto& entry) { return entry.second + kFailureWindow < now; });
    const int64_t aside = health.nodes_set_aside() + std::ssize(convicted_);
    const bool may_spare_it =
        health.nodes() > 1 && aside < std::max<int64_t>(1, health.nodes() / kNodesPerOneAside);
    if (accusers.size() < kWorkloadsToSetAside || !may_spare_it || health.is_set_aside(node))
      continue;
    accusations_.erase(node);
    convicted_[node] = now;
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace muster::assembly
