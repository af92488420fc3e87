// How the engine decides: bring each changed workload up to date, then serve the queue.
#include <algorithm>

#include "engine/engine.h"

namespace muster::engine {

Decisions Engine::decide(Time now, int64_t budget) {
  Decisions decisions;
  explanations_.clear();
  while (const std::optional<WorkloadId> id = alarms_.take_due(now)) schedule_review(*id);
  mark_contested_plans();
  review_changed(now, decisions);

  if (std::exchange(cluster_changed_, false)) queue_.wake_all();
  queue_.begin_round(freed_);
  freed_.clear();
  // A pod that is placed may be the company that one refused earlier was waiting for.
  for (queue_.wake_for_tallies(); budget > 0 && queue_.next() != WorkloadId::None;
       queue_.wake_for_tallies()) {
    while (budget > 0 && queue_.next() != WorkloadId::None) {
      budget -= try_to_start(queue_.next(), now, decisions);
    }
  }

  decisions.wake = queue_.next() == WorkloadId::None ? alarms_.wake() : now;
  return decisions;
}

// Finds the plans that another scheduler's pods have overtaken.
void Engine::mark_contested_plans() {
  for (const NodeId node : contested_) {
    std::vector<SlotId> plans;
    std::ranges::copy_if(ledger_.slots_on(node), std::back_inserter(plans),
                         [&](SlotId id) { return ledger_.slot(id).withdrawable(); });
    for (const SlotId id : plans) {
      Transaction without(ledger_);
      without.release(id);
      const Slot& slot = ledger_.slot(id);
      if (!NodeFit(ledger_, slot.shape()).fits(node)) schedule_review(workload_of(slot), true);
    }
  }
  contested_.clear();
  if (!std::exchange(peers_contested_, false)) return;
  for (const Slot& slot : ledger_.slots()) {
    if (slot.node != kNone && slot.withdrawable() && PeerFit::concerns(ledger_, *slot.profile)) {
      schedule_review(workload_of(slot), true);
    }
  }
}

void Engine::review_changed(Time now, Decisions& decisions) {
  for (const WorkloadId id : std::exchange(to_review_, {})) {
    const auto entry = works_.find(id);
    if (entry == works_.end()) continue;
    Work& work = entry->second;
    if (std::exchange(work.replan, false)) withdraw(id);
    review(id, work, now, decisions);
    work.to_review = false;
    if (work.waiting) decisions.waiting.push_back(id);
  }
}

// Puts the workload where its members' slots say that it belongs: in the queue, under the clock of
// a broken gang, or at rest.
void Engine::review(WorkloadId id, Work& work, Time now, Decisions& decisions) {
  Progress state = progress(work);
  const bool breached = is_breached(work, state);
  const bool overdue = breached && work.release_at <= now;
  if (!breached || overdue || work.release_at == kNever) {
    work.release_at = breached ? now + settings_.gang_timeout : kNever;
  }
  // Told again at every timeout, in case the world did not listen.
  if (overdue) decisions.releases.push_back(id);
  work.releasing = breached && (work.releasing || overdue);
  if (overdue || (state.started == 0 && !work.holds.empty())) {
    withdraw(id);
    state = progress(work);
  }

  leave_queue(work);
  const bool paused = work.setback && work.setback->until > now;
  if (state.unplaced > 0 && !work.releasing && !paused && !blocker(work, state)) {
    using Standing = WaitQueue::Standing;
    const Standing fresh = state.unplaced == state.members ? Standing::Unplaced : Standing::Unique;
    work.place = queue_.join(id, work.spec, breached ? Standing::Broken : fresh);
  }
  alarms_.set(id, std::min(work.release_at, paused ? work.setback->until : kNever));
  set_waiting(work, state.unplaced > 0 || breached || blocker(work, state));
}

int64_t Engine::try_to_start(WorkloadId id, Time now, Decisions& decisions) {
  Work& work = works_.at(id);
  const Placement placement = place(work, nullptr);
  if (placement.assignments.empty()) {
    // Terms go by labels, which the others in its line need not share.
    if (!placement.tallies.empty()) work.place = queue_.set_apart(*work.place, work.spec);
    queue_.park(*work.place, placement.tallies);
    return placement.steps + 1;
  }
  for (const auto& [member, node] : placement.assignments) {
    if (member->pod == PodId::None) {
      work.holds.push_back(
          ledger_.add({node, Slot::State::Held, member->profile, PodId::None, id}));
    } else {
      pods_.at(member->pod).slot =
          ledger_.add({node, Slot::State::Planned, member->profile, member->pod});
      decisions.binds.push_back({id, member->pod, member->rank});
    }
  }
  review(id, work, now, decisions);
  return placement.steps;
}

Placement Engine::place(const Work& work, Refusal* why) {
  // Room that another scheduler is clearing belongs to its pod, unless ours is more important.
  Transaction outranked(ledger_);
  for (const auto& [slot, priority] : nominations_) {
    if (priority < work.spec.priority) outranked.release(slot);
  }
  const auto node_of = [&](const Member& member) {
    const Slot* slot = slot_of(member.pod);
    return slot ? slot->node : kNone;
  };
  return placer_.place(work.spec, node_of, why);
}

std::optional<Refusal> Engine::explain(WorkloadId id) {
  const auto entry = works_.find(id);
  if (entry == works_.end() || !entry->second.waiting) return std::nullopt;
  const Work& work = entry->second;
  const Progress state = progress(work);

  Refusal refusal;
  if (work.place) {
    bool has_peers = false;
    work.spec.root.for_each_member(
        [&](const Member& member) { has_peers |= PeerFit::concerns(ledger_, *member.profile); });
    const auto [known, added] =
        explanations_.try_emplace(has_peers ? &work : WaitQueue::line_of(*work.place));
    if (added && !place(work, &known->second).assignments.empty()) known->second = {};
    refusal = known->second;
  }
  if (const Blocker* cause = blocker(work, state)) {
    refusal.blocker = *cause;
  } else if (!work.place && work.setback && state.unplaced > 0 && !work.releasing) {
    refusal.blocker = {Blocker::Kind::Refused, work.setback->message};
  }
  if (is_breached(work, state))
    refusal.breach = {state.started - state.lost, state.members, work.releasing};
  if (!refusal.blocker && !refusal.shortfall && !refusal.breach) return std::nullopt;
  return refusal;
}

Engine::Progress Engine::progress(const Work& work) const {
  Progress state;
  work.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = slot_of(member.pod);
    ++state.members;
    state.vacant += member.pod == PodId::None ? 1 : 0;
    state.unplaced += slot ? 0 : 1;
    if (!slot || slot->withdrawable()) return;
    ++state.started;
    state.lost += ledger_.exists(slot->node) ? 0 : 1;
  });
  state.unplaced -= static_cast<int>(work.holds.size());
  return state;
}

// A gang that makes no sense is left as it is: a stray pod must not cost the others their nodes.
bool Engine::is_breached(const Work& work, const Progress& progress) {
  const std::optional<Blocker>& blocker = work.spec.blocker;
  return !work.spec.root.minimum && progress.started > 0 && progress.members > 1 &&
         progress.unplaced + progress.vacant + progress.lost > 0 &&
         !(blocker && blocker->kind == Blocker::Kind::Invalid);
}

// Missing and gated pods keep a gang from starting, but one that has started holds room for them.
const Blocker* Engine::blocker(const Work& work, const Progress& progress) {
  const std::optional<Blocker>& blocker = work.spec.blocker;
  return blocker && (progress.started == 0 || blocker->kind == Blocker::Kind::Invalid) ? &*blocker
                                                                                       : nullptr;
}

void Engine::set_waiting(Work& work, bool waiting) {
  waiting_workloads_ +=
      static_cast<size_t>(waiting) - static_cast<size_t>(std::exchange(work.waiting, waiting));
}

}  // namespace muster::engine
