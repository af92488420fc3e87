// How the engine takes note of the world. Events record facts and leave marks; `decide` acts.
#include <algorithm>
#include <stdexcept>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {
namespace {

using State = Slot::State;

constexpr Duration kFirstPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::minutes(2);

const Scorer& scorer_named(const std::string& name) {
  const auto scorer = std::ranges::find(scorers(), name, &Scorer::name);
  if (scorer == scorers().end()) throw std::invalid_argument("there is no scorer " + name);
  return *scorer;
}

State state_of(const Occupant& occupant) {
  if (occupant.state == Occupant::State::Nominated) return State::Nominated;
  return occupant.state == Occupant::State::Bound ? State::Bound : State::Terminating;
}

// A pod that does not say which devices it has keeps those that it was given.
bool stands_for(const Slot& slot, const Occupant& occupant) {
  return slot.state != State::Nominated && slot.state != State::Planned &&
         slot.profile == occupant.profile &&
         (slot.grants == occupant.grants || (!occupant.grants && !slot.shape().devices.empty()));
}

bool holds_for_late_member(const Work& work) {
  bool holds = false;
  if (work.holds.empty()) return holds;
  work.spec.root.for_each_member([&](const Member& member) {
    holds = holds || (member.late && work.holds.contains(member.rank));
  });
  return holds;
}

// Whether the one's admission, which no write can record any more, may not suit the other.
bool is_other_work(const Workload& before, const Workload& after) {
  if (!before.enrolment || !after.enrolment || after.enrolment->admission) return false;
  const std::string& record = before.enrolment->record;
  return record.empty() ? before.root != after.root : record != after.enrolment->record;
}

}  // namespace

Engine::Engine(Settings settings)
    : settings_(std::move(settings)),
      parts_(std::make_unique<Parts>(settings_, ledger_, scorer_named(settings_.scorer), brake_,
                                     focus_)) {}

Engine::~Engine() = default;

Accounts& Engine::accounts() { return parts_->treasury.accounts(); }

void Engine::set_node(Node node) { node_changed(ledger_.set_node(std::move(node))); }

void Engine::remove_node(const std::string& name) { node_changed(ledger_.remove_node(name)); }

void Engine::node_changed(NodeId node) {
  if (node == kNone) return;
  ledger_.exists(node) ? parts_->suspects.set(node, ledger_.node(node))
                       : parts_->suspects.erase(node);
  cluster_changed_ = true;
  edited_.insert(node);
  parts_->timeline.node_changed(node);
  for (const SlotId id : ledger_.slots_on(node)) {
    const Slot& slot = ledger_.slot(id);
    // New labels may have moved it out of the gang's domain, which no test of one node would see.
    schedule_review(parts_->works.owner_of(slot), slot.withdrawable());
  }
}

void Engine::set_topology(Topology topology) {
  cluster_changed_ |= parts_->forest.set(std::move(topology));
}

void Engine::remove_topology(const std::string& name) {
  cluster_changed_ |= parts_->forest.remove(name);
}

void Engine::set_namespace(const std::string& name, Labels labels) {
  ledger_.set_namespace(name, std::move(labels));
  cluster_changed_ = true;
}

void Engine::change_state(SlotId slot, State state) {
  if (const Slot& before = ledger_.slot(slot); state == State::Terminating) {
    departing_.insert(before.pod);
    if (before.leaving) spend_on(*before.profile, parts_->budgets);
  }
  ledger_.set_state(slot, state);
}

void Engine::set_occupant(PodId pod, const Occupant& occupant) {
  Works::Pod& record = parts_->works.pods[pod];
  record.grace_period = occupant.grace_period;
  record.since = occupant.since;
  record.backfilled = occupant.backfilled;
  record.is_service = occupant.is_service;
  const State state = state_of(occupant);
  const Work* work = parts_->works.find(record.workload);
  const bool leaving = !record.stuck && (state == State::Terminating || (work && work->eviction));
  bool expected = occupant.is_expected;
  if (record.slot != kNone) {
    const Slot& slot = ledger_.slot(record.slot);
    if (stands_for(slot, occupant) && ledger_.node(slot.node).name == occupant.node) {
      if (slot.state != state) change_state(record.slot, state);
      if (!work && state == State::Bound) ledger_.set_end(record.slot, occupant.ends);
      if (leaving && !slot.leaving) ledger_.set_leaving(record.slot, true);
      return;
    }
    // Handing a pod over changes its selector, and nothing else.
    expected = slot.state != State::Nominated && !slot.withdrawable() &&
               ledger_.node(slot.node).name == occupant.node;
    free_slot(record.slot);
  }
  const NodeId node = ledger_.name_node(occupant.node);
  record.slot =
      ledger_.add({node, state, occupant.profile, pod, WorkloadId::None, leaving,
                   occupant.permanent, work ? work->ends : occupant.ends, occupant.grants});
  if (state == State::Terminating) departing_.insert(pod);
  if (!expected) parts_->timeline.stir();
  if (state == State::Nominated) nominations_[record.slot] = occupant.priority;
  if (!occupant.is_expected) contested_.insert(node);
  peers_contested_ |= PeerFit::concerns(ledger_, *occupant.profile);
  // Somebody else placed a member, so what was planned for the others may no longer go with it.
  schedule_review(record.workload, !expected);
}

void Engine::remove_occupant(PodId pod) {
  const auto record = parts_->works.pods.find(pod);
  if (record == parts_->works.pods.end()) return;
  if (record->second.slot != kNone) free_slot(record->second.slot);
  parts_->timeline.notice_departure(pod);
  schedule_review(record->second.workload);
  if (record->second.workload == WorkloadId::None) parts_->works.pods.erase(record);
}

void Engine::drop_duplicate(PodId occupant) {
  const auto record = parts_->works.pods.extract(occupant);
  departing_.erase(occupant);
  ledger_.remove(record.mapped().slot);
}

void Engine::set_workload(WorkloadId id, Workload workload) {
  const auto [entry, added] = parts_->works.all.try_emplace(id);
  Work& work = entry->second;
  work.id = id;
  // Increments come and go with evictions, so they are no change in what users ask for.
  demand_ += added && !workload.is_increment() ? 1 : 0;
  if (!added) {
    if (work.spec == workload) return;
    prepare_for_edit(work, workload);
  }
  if (added || work.spec.root.size() == 0) parts_->placer.mix().learn(workload.root);
  if (work.spec.is_increment()) parts_->works.increments.erase({work.spec.gang, id});
  if (workload.is_increment()) parts_->works.increments.emplace(workload.gang, id);
  work.spec = std::move(workload);
  work.obstacle = {};
  if (const Work* gang = parts_->works.gang_of(work); gang && added)
    work.restraint = *gang->growth_restraint;
  work.spec.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    // A pod that comes from another workload brings none of its plans along.
    WorkloadId& owner = parts_->works.pods[member.pod].workload;
    if (owner != WorkloadId::None) withdraw(owner);
    owner = id;
  });
  schedule_review(work);
}

// Takes back all that does not suit its next version.
void Engine::prepare_for_edit(Work& work, const Workload& next) {
  if (work.admission && !work.recorded && is_other_work(work.spec, next)) work.admission.reset();
  // The pods of an admitted gang, and late ones, come one by one. The plan must outlast that.
  if ((work.admission || (!work.promise && holds_for_late_member(work))) &&
      work.spec.root.wish == next.root.wish) {
    keep_what_still_holds(work, next);
  } else if (!work.promise || work.spec.root != next.root || next.blocker) {
    withdraw(work.id);
  }
  work.outgrown = true;
  leave_queue(work);
  disown_members(work.id, work);
  parts_->timeline.workload_changed(work.id);
  if (work.since != kNever && work.spec.timing.likeness != next.timing.likeness)
    parts_->run_times.unfollow(work.spec.timing.likeness, work.id);
}

void Engine::keep_what_still_holds(Work& work, const Workload& next) {
  absl::flat_hash_map<int, std::pair<const Group*, const Member*>> places;  // by rank
  next.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) places[member.rank] = {&pod_set, &member};
  });
  work.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      const auto place = places.find(member.rank);
      const bool stands = place != places.end() && place->second.first->wish == pod_set.wish;
      if (const auto hold = work.holds.find(member.rank); !stands && hold != work.holds.end()) {
        free_slot(hold->second);
        work.holds.erase(hold);
      }
      const Slot* slot = parts_->works.slot_of(member.pod);
      if (slot && slot->withdrawable() && !(stands && *place->second.second == member))
        free_slot(parts_->works.pods.at(member.pod).slot);
    }
  });
}

void Engine::remove_workload(WorkloadId id) {
  Work* work = parts_->works.find(id);
  if (!work) return;
  demand_ += work->spec.is_increment() ? 0 : 1;
  work->to_review = true;  // so that `withdraw` does not ask for one
  withdraw(id);
  forget_times(*work);
  keep_quota_for_replacement(*work);
  disown_members(id, *work);
  drop_runner(*work);
  parts_->queue_nodes.replace(work->nodes, {});
  if (work->holding) parts_->treasury.replace(*work->holding, {});
  alarms_.erase(id);
  retries_.erase(id);
  reprieved_.erase(id);
  parts_->works.increments.erase({work->spec.gang, id});
  review_increments(id);
  // The gang's eviction may wait for this increment, or its quota may count on it.
  if (const Work* gang = parts_->works.gang_of(*work);
      gang && (gang->eviction || gang->broken_since != kNever || gang->has_unreturned_quota))
    schedule_review(gang->id);
  set_waiting(*work, false);
  parts_->works.all.erase(id);
  // A standby never decides, and must not collect ids for ever.
  if (to_review_.size() > 2 * parts_->works.all.size() + 1024) {
    std::erase_if(to_review_, [&](WorkloadId other) { return !parts_->works.find(other); });
  }
}

// All that names a queue by its id is made again at the reviews.
void Engine::set_queues(QueueForest forest) {
  std::vector<WorkloadId> queued;
  for (const auto& [id, work] : parts_->works.all) {
    if (work.spec.enrolment || work.holding) queued.push_back(id);
  }
  std::ranges::sort(queued);
  for (const WorkloadId id : queued) {
    Work& work = *parts_->works.find(id);
    if (work.promise) withdraw(id);
    work.outgrown = true;
    leave_queue(work);
    drop_runner(work);
    parts_->queue_nodes.replace(work.nodes, {});
    if (work.holding) parts_->treasury.replace(*work.holding, {});
    schedule_review(id);
  }
  ++demand_;
  parts_->kept_quota.release_due(kNever - Duration(1));
  parts_->lobby.forget_queues();
  parts_->timeline.queues_changed();
  parts_->flavoring.forget();
  parts_->treasury.set_queues(std::move(forest), settings_.fair_sharing);
  cluster_changed_ = true;
}

void Engine::set_advice(const std::string& name, const std::optional<Advice>& advice) {
  for (const NodeId node : ledger_.set_advice(name, advice)) {
    contested_.insert(node);
    parts_->timeline.node_changed(node);
    cluster_changed_ = true;
    ++freed_slots_;
  }
}

void Engine::set_cap(const std::string& name, std::map<std::string, Amount> headroom) {
  parts_->treasury.set_cap(name, std::move(headroom));
}

void Engine::set_budget(const std::string& name, std::optional<DisruptionBudget> budget) {
  if (budget) {
    parts_->budgets.insert_or_assign(name, std::move(*budget));
  } else {
    parts_->budgets.erase(name);
  }
}

const std::string* Engine::begin_bind(PodId pod) {
  const Slot* slot = parts_->works.slot_of(pod);
  if (!slot || slot->state != State::Planned) return nullptr;
  ledger_.set_state(parts_->works.pods.at(pod).slot, State::Binding);
  if (const Work* gang = parts_->works.gang_of(*parts_->works.find(parts_->works.owner_of(*slot)));
      gang && gang->broken_since != kNever)
    to_regroup_.insert(gang->id);
  return &ledger_.node(slot->node).name;
}

void Engine::bind_not_done(PodId pod) {
  const Slot* slot = parts_->works.slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  schedule_review(parts_->works.owner_of(*slot), true);
  remove_occupant(pod);
}

void Engine::bind_refused(PodId pod, std::string message, Time now) {
  const Slot* slot = parts_->works.slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  if (Work* work = parts_->works.find(parts_->works.owner_of(*slot))) {
    std::unique_ptr<Setback>& setback = work->setback;
    // The refusals of one gang's binds arrive together, and are one setback.
    if (!setback || setback->until <= now) {
      const bool again = setback && now - setback->until < kLongestPause;
      const Duration pause = again ? std::min(2 * setback->pause, kLongestPause) : kFirstPause;
      setback = std::make_unique<Setback>(Setback{{Blocker::Kind::Refused, std::move(message)},
                                                  pause,
                                                  now + pause,
                                                  pause == kLongestPause});
    }
  }
  bind_not_done(pod);
}

void Engine::free_slot(SlotId& slot) {
  ++freed_slots_;
  freed_.insert(ledger_.slot(slot).node);
  nominations_.erase(slot);
  departing_.erase(ledger_.slot(slot).pod);
  ledger_.remove(std::exchange(slot, kNone));
}

void Engine::leave_queue(Work& work) {
  if (work.place) Lobby::leave(*std::exchange(work.place, std::nullopt));
}

// Gives back all that the workload has and the world has not yet heard of.
void Engine::withdraw(WorkloadId id) {
  if (!parts_->works.find(id)) return;
  Work& work = *parts_->works.find(id);
  leave_queue(work);
  if (std::exchange(work.promise, nullptr)) promised_.erase(id);
  for (auto& [rank, hold] : work.holds) free_slot(hold);
  work.holds.clear();
  work.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = parts_->works.slot_of(member.pod);
    if (slot && slot->withdrawable() && parts_->works.owner_of(*slot) == id)
      free_slot(parts_->works.pods.at(member.pod).slot);
  });
  schedule_review(id);
}

void Engine::disown_members(WorkloadId id, const Work& work) {
  work.spec.root.for_each_member([&](const Member& member) {
    const auto record = parts_->works.pods.find(member.pod);
    if (record == parts_->works.pods.end() || record->second.workload != id) return;
    record->second.workload = WorkloadId::None;
    const SlotId slot = record->second.slot;
    if (slot == kNone) parts_->works.pods.erase(record);
    // It is no longer a guest, nor has it the workload's limit.
    if (slot != kNone && ledger_.slot(slot).state != State::Terminating)
      ledger_.set_end(slot, kNever);
  });
}

void Engine::schedule_review(WorkloadId id, bool replan) {
  if (Work* work = parts_->works.find(id)) schedule_review(*work, replan);
}

void Engine::schedule_review(Work& work, bool replan) {
  work.replan |= replan;
  if (!std::exchange(work.to_review, true)) to_review_.push_back(work.id);
}

}  // namespace muster::engine
