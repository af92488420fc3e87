#include "scheduler/controllers/vgpu_handshake.h"

#include <algorithm>
#include <limits>

namespace muster::controllers {
namespace {

// A kubelet allocates a pod's devices before it sets the pod's start time.
bool awaits_admission(const dialects::Pod& pod) {
  return (pod.bound() || !pod.handed_node.empty()) && pod.phase == dialects::Phase::Pending &&
         pod.started == kNever;
}

}  // namespace

void VgpuHandshake::on_bind(PodId pod, const std::string& node, Time now) {
  remove_candidate(pod);
  add_candidate(pod, node, {time_for(node, now), now + kLockTimeout});
}

void VgpuHandshake::on_pod(PodId pod, const cache::PodRecord* record, Time now) {
  const std::optional<Candidate> former = remove_candidate(pod);
  if (!record || !record->pod.unallocated_vgpus) return;
  const dialects::UnallocatedVgpus& vgpus = *record->pod.unallocated_vgpus;
  Candidate candidate{vgpus.time};
  if (awaits_admission(record->pod)) {
    // Another scheduler's clock may be ahead, and an update of the pod must not prolong the wait.
    candidate.awaited_until = std::min(std::min(vgpus.bound, now) + kLockTimeout,
                                       former ? former->awaited_until.value_or(kNever) : kNever);
  }
  add_candidate(pod, vgpus.node, candidate);
}

bool VgpuHandshake::is_busy(const std::string& node, Time now) const {
  const auto state = nodes_.find(node);
  return state != nodes_.end() && state->second.busy_until() > now;
}

// The time must precede that of a pod that ended with unallocated devices, whose share the plugin
// would otherwise hand out. It must follow that of a pod that the kubelet may still admit.
uint64_t VgpuHandshake::time_for(const std::string& node, Time now) const {
  auto latest = static_cast<uint64_t>(
      std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count());
  const auto state = nodes_.find(node);
  if (state == nodes_.end()) return latest;
  uint64_t earliest = 0;
  for (const auto& [pod, candidate] : state->second.candidates) {
    if (!candidate.awaited_until) {
      latest = std::min(latest, std::max<uint64_t>(candidate.time, 1) - 1);
    } else if (candidate.time < std::numeric_limits<uint64_t>::max()) {
      earliest = std::max(earliest, candidate.time + 1);
    }
  }
  return std::max(earliest, latest);
}

void VgpuHandshake::enqueue(Waiter waiter, const std::string& node) {
  // The PreBinder's pods also arrive as planned binds, which must not replace a bind that has
  // begun.
  if (!waiter.has_begun && waiter_nodes_.contains(waiter.pod)) return;
  dequeue(waiter.pod);
  waiter_nodes_[waiter.pod] = node;
  nodes_[node].waiters.push_back(waiter);
  reschedule(node);
}

std::optional<VgpuHandshake::Waiter> VgpuHandshake::dequeue(PodId pod) {
  if (waiter_nodes_.empty()) return std::nullopt;
  const auto entry = waiter_nodes_.extract(pod);
  if (!entry) return std::nullopt;
  std::deque<Waiter>& waiters = nodes_.at(entry.mapped()).waiters;
  const auto place = std::ranges::find(waiters, pod, &Waiter::pod);
  const Waiter waiter = *place;
  waiters.erase(place);
  reschedule(entry.mapped());
  return waiter;
}

const std::string* VgpuHandshake::node_awaited_by(PodId pod) const {
  const auto entry = waiter_nodes_.find(pod);
  return entry == waiter_nodes_.end() ? nullptr : &entry->second;
}

std::optional<VgpuHandshake::Waiter> VgpuHandshake::take_due(Time now) {
  const std::optional<std::string> node = waited_nodes_.take_due(now);
  return node ? dequeue(nodes_.at(*node).waiters.front().pod) : std::nullopt;
}

Time VgpuHandshake::NodeState::busy_until() const {
  Time until = Time::min();
  for (const auto& [pod, candidate] : candidates)
    until = std::max(until, candidate.awaited_until.value_or(until));
  return until;
}

void VgpuHandshake::add_candidate(PodId pod, const std::string& node, Candidate candidate) {
  candidate_nodes_[pod] = node;
  nodes_[node].candidates[pod] = candidate;
  reschedule(node);
}

std::optional<VgpuHandshake::Candidate> VgpuHandshake::remove_candidate(PodId pod) {
  if (candidate_nodes_.empty()) return std::nullopt;
  const auto entry = candidate_nodes_.extract(pod);
  if (!entry) return std::nullopt;
  const Candidate candidate = nodes_.at(entry.mapped()).candidates.extract(pod).mapped();
  reschedule(entry.mapped());
  return candidate;
}

void VgpuHandshake::reschedule(const std::string& node) {
  const NodeState& state = nodes_.at(node);
  waited_nodes_.set(node, state.waiters.empty() ? kNever : state.busy_until());
  if (state.waiters.empty() && state.candidates.empty()) nodes_.erase(node);
}

}  // namespace muster::controllers
