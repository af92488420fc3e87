// What the engine says when it is asked.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

std::optional<Refusal> Engine::explain(WorkloadId id) {
  const Work* found = parts_->works.find(id);
  if (!found || !found->waiting) return std::nullopt;
  const Work& work = *found;
  const Progress state = progress(work);

  Refusal refusal;
  if (work.obstacle) {
    refusal = *work.obstacle;
  } else if (work.promise) {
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
    if (added && weigh(work, now_, &known->second).plan) known->second = {};
    refusal = known->second;
    if (const Reservation* own = parts_->timeline.find(id);
        own && own->kind != Reservation::Kind::Purchase)
      refusal.reserved_nodes = own->nodes();
  }
  if (const Prospect* known = work.place ? prospect(id) : nullptr) refusal.prospect = *known;
  if (const Blocker* cause = blocker(work, state)) {
    refusal.blocker = *cause;
  } else if (work.spec.timing.not_before > now_) {
    refusal.blocker = {Blocker::Kind::Dependent,
                       "waits a moment, in case what it depends on is submitted again"};
  } else if (!work.place && work.setback && state.unplaced > 0 && !work.eviction) {
    refusal.blocker = work.setback->cause;
  }
  refusal.is_surge = work.spec.is_surge && !refusal.blocker && !work.promise;
  if (is_breached(work, state)) {
    refusal.breach = {state.started - state.lost, state.members, work.eviction != nullptr};
  }
  return refusal.says_something() ? std::optional(refusal) : std::nullopt;
}

std::pair<Time, Start> Engine::start_of(WorkloadId id) const {
  const Work* work = parts_->works.find(id);
  return work ? std::pair(work->since, work->start) : std::pair(kNever, Start::Immediate);
}

bool Engine::has_room_for(const PodShape& shape, const std::string& queue) {
  QuotaForest& quotas = parts_->treasury.quotas();
  if (const QueueId id = quotas.find(queue); id != kNone) {
    Workload one;
    one.root.members = {
        {.profile = std::make_shared<PodProfile>(PodProfile{std::make_shared<PodShape>(shape)})}};
    if (!quotas.fits(Price::of(one, id, quotas, settings_.charging).likely_charges(quotas)))
      return false;
  }
  const NodeFit fit(ledger_, shape);
  for (NodeId node = 0; node < ledger_.node_limit(); ++node) {
    if (ledger_.exists(node) && fit.fits(node)) return true;
  }
  return false;
}

const Workload* Engine::workload(WorkloadId id) const {
  const Work* work = parts_->works.find(id);
  return work ? &work->spec : nullptr;
}

bool Engine::holds_room(WorkloadId id, int rank) const {
  const Work* work = parts_->works.find(id);
  return work && work->holds.contains(rank);
}

const Admission* Engine::admission(WorkloadId id) const {
  const Work* work = parts_->works.find(id);
  return work ? work->admission.get() : nullptr;
}

const Eviction* Engine::eviction(WorkloadId id) const {
  const Work* work = parts_->works.find(id);
  return work ? work->eviction.get() : nullptr;
}

const Node* Engine::node_of(WorkloadId id, const Member& member) const {
  const NodeId node = parts_->works.node_of(*parts_->works.find(id), member);
  return node == kNone ? nullptr : &ledger_.node(node);
}

const Node* Engine::node_of(PodId pod) const {
  const Slot* slot = parts_->works.slot_of(pod);
  return slot ? &ledger_.node(slot->node) : nullptr;
}

const Topology* Engine::topology(const std::string& name) const {
  const Tree* tree = parts_->forest.with_levels({}, name);
  return tree ? &tree->topology() : nullptr;
}

std::vector<Topology> Engine::topologies() const { return parts_->forest.topologies(); }

Time Engine::end_of(WorkloadId id) const { return parts_->works.find(id)->ends; }

std::span<const Reservation> Engine::reservations() const {
  return parts_->timeline.reservations();
}

bool Engine::placed(PodId pod) const { return parts_->works.slot_of(pod) != nullptr; }

Grants Engine::grants_of(PodId pod) const {
  return placed(pod) ? parts_->works.slot_of(pod)->grants : Grants();
}

const QuotaForest& Engine::quotas() const { return parts_->treasury.quotas(); }

const Topology& Engine::topology() const { return parts_->forest.with_levels({})->topology(); }

}  // namespace muster::engine
