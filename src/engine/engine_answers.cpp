// What the engine says when it is asked.
#include <algorithm>

#include "engine/engine.h"

namespace muster::engine {

std::optional<Refusal> Engine::explain(WorkloadId id) {
  const Work* found = works_.find(id);
  if (!found || !found->waiting) return std::nullopt;
  const Work& work = *found;
  const Progress state = progress(work);

  Refusal refusal;
  if (work.promise) {
    refusal.pods_to_leave = static_cast<int>(
        std::ranges::count_if(work.promise->awaited, [&](PodId pod) { return placed(pod); }));
  } else if (const std::string* first = work.place ? Lobby::blocked_by(*work.place) : nullptr) {
    refusal = {.queue = work.spec.enrolment->queue, .behind = *first};
  } else if (work.place) {
    bool has_peers = false;
    work.spec.root.for_each_member(
        [&](const Member& member) { has_peers |= PeerFit::concerns(ledger_, *member.profile); });
    const void* asker = has_peers ? static_cast<const void*>(&work) : &work.place->line();
    const auto [known, added] = explanations_.try_emplace(asker);
    if (added && weigh(work, &known->second).plan) known->second = {};
    refusal = known->second;
  }
  if (const Blocker* cause = blocker(work, state)) {
    refusal.blocker = *cause;
  } else if (!work.place && work.setback && state.unplaced > 0 && !work.eviction) {
    refusal.blocker = {Blocker::Kind::Refused, work.setback->message};
  }
  if (is_breached(work, state)) {
    refusal.breach = {state.started - state.lost, state.members, work.eviction != nullptr};
  }
  return refusal.says_something() ? std::optional(refusal) : std::nullopt;
}

const Workload* Engine::workload(WorkloadId id) const {
  const Work* work = works_.find(id);
  return work ? &work->spec : nullptr;
}

const Admission* Engine::admission(WorkloadId id) const {
  const Work* work = works_.find(id);
  return work ? work->admission.get() : nullptr;
}

const Eviction* Engine::eviction(WorkloadId id) const {
  const Work* work = works_.find(id);
  return work ? work->eviction.get() : nullptr;
}

const Node* Engine::node_of(WorkloadId id, const Member& member) const {
  const NodeId node = works_.node_of(*works_.find(id), member);
  return node == kNone ? nullptr : &ledger_.node(node);
}

const Topology* Engine::topology(const std::string& name) const {
  const Tree* tree = forest_.with_levels({}, name);
  return tree ? &tree->topology() : nullptr;
}

}  // namespace muster::engine
