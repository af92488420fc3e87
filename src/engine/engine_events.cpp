// How the engine takes note of the world. Events record facts and leave marks; `decide` acts.
#include <algorithm>
#include <stdexcept>

#include "engine/engine.h"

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

}  // namespace

Engine::Engine(Settings settings)
    : settings_(std::move(settings)), placer_(ledger_, forest_, scorer_named(settings_.scorer)) {}

void Engine::set_node(Node node) { node_changed(ledger_.set_node(std::move(node))); }

void Engine::remove_node(const std::string& name) { node_changed(ledger_.remove_node(name)); }

void Engine::node_changed(NodeId node) {
  if (node == kNone) return;
  cluster_changed_ = true;
  for (const SlotId id : ledger_.slots_on(node)) {
    const Slot& slot = ledger_.slot(id);
    // New labels may have moved it out of the gang's domain, which no test of one node would see.
    schedule_review(workload_of(slot), slot.withdrawable());
  }
}

void Engine::set_topology(Topology topology) {
  cluster_changed_ |= forest_.set(std::move(topology));
}

void Engine::remove_topology(const std::string& name) { cluster_changed_ |= forest_.remove(name); }

void Engine::set_namespace(const std::string& name, Labels labels) {
  ledger_.set_namespace(name, std::move(labels));
  cluster_changed_ = true;
}

void Engine::set_occupant(PodId pod, const Occupant& occupant) {
  PodRecord& record = pods_[pod];
  const State state = state_of(occupant);
  if (record.slot != kNone) {
    const Slot& slot = ledger_.slot(record.slot);
    if (slot.state != State::Nominated && slot.state != State::Planned &&
        slot.profile == occupant.profile && ledger_.node(slot.node).name == occupant.node) {
      if (slot.state != state) ledger_.set_state(record.slot, state);
      return;
    }
    free_slot(record.slot);
  }
  const NodeId node = ledger_.name_node(occupant.node);
  record.slot = ledger_.add({node, state, occupant.profile, pod});
  if (state == State::Nominated) nominations_[record.slot] = occupant.priority;
  contested_.insert(node);
  peers_contested_ |= PeerFit::concerns(ledger_, *occupant.profile);
  // Somebody else placed a member, so what was planned for the others may no longer go with it.
  schedule_review(record.workload, true);
}

void Engine::remove_occupant(PodId pod) {
  const auto record = pods_.find(pod);
  if (record == pods_.end()) return;
  if (record->second.slot != kNone) free_slot(record->second.slot);
  schedule_review(record->second.workload);
  if (record->second.workload == WorkloadId::None) pods_.erase(record);
}

void Engine::set_workload(WorkloadId id, Workload workload) {
  const auto [entry, added] = works_.try_emplace(id);
  Work& work = entry->second;
  if (!added) {
    if (work.spec == workload) return;
    withdraw(id);
    disown_members(id, work);
  }
  work.spec = std::move(workload);
  work.spec.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    // A pod that comes from another workload brings none of its plans along.
    if (const WorkloadId former = pods_[member.pod].workload; former != WorkloadId::None)
      withdraw(former);
    pods_[member.pod].workload = id;
  });
  schedule_review(id);
}

void Engine::remove_workload(WorkloadId id) {
  const auto entry = works_.find(id);
  if (entry == works_.end()) return;
  Work& work = entry->second;
  work.to_review = true;  // so that `withdraw` does not ask for one
  withdraw(id);
  disown_members(id, work);
  alarms_.erase(id);
  set_waiting(work, false);
  works_.erase(entry);
  // A standby never decides, and must not collect ids for ever.
  if (to_review_.size() > 2 * works_.size() + 1024) {
    std::erase_if(to_review_, [&](WorkloadId other) { return !works_.contains(other); });
  }
}

const std::string* Engine::begin_bind(PodId pod) {
  const Slot* slot = slot_of(pod);
  if (!slot || slot->state != State::Planned) return nullptr;
  ledger_.set_state(pods_.at(pod).slot, State::Binding);
  return &ledger_.node(slot->node).name;
}

void Engine::bind_not_done(PodId pod) {
  const Slot* slot = slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  schedule_review(workload_of(*slot), true);
  remove_occupant(pod);
}

void Engine::bind_refused(PodId pod, std::string message, Time now) {
  const Slot* slot = slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  if (const auto work = works_.find(workload_of(*slot)); work != works_.end()) {
    std::optional<Setback>& setback = work->second.setback;
    // The refusals of one gang's binds arrive together, and are one setback.
    if (!setback || setback->until <= now) {
      const bool again = setback && now - setback->until < kLongestPause;
      const Duration pause = again ? std::min(2 * setback->pause, kLongestPause) : kFirstPause;
      setback = {std::move(message), pause, now + pause};
    }
  }
  bind_not_done(pod);
}

void Engine::free_slot(SlotId& slot) {
  freed_.insert(ledger_.slot(slot).node);
  nominations_.erase(slot);
  ledger_.remove(std::exchange(slot, kNone));
}

void Engine::leave_queue(Work& work) {
  if (work.place) queue_.leave(*std::exchange(work.place, std::nullopt));
}

// Gives back all that the workload has and the world has not yet heard of.
void Engine::withdraw(WorkloadId id) {
  const auto entry = works_.find(id);
  if (entry == works_.end()) return;
  Work& work = entry->second;
  leave_queue(work);
  for (SlotId& hold : work.holds) free_slot(hold);
  work.holds.clear();
  work.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = slot_of(member.pod);
    if (slot && slot->withdrawable() && workload_of(*slot) == id)
      free_slot(pods_.at(member.pod).slot);
  });
  schedule_review(id);
}

void Engine::disown_members(WorkloadId id, const Work& work) {
  work.spec.root.for_each_member([&](const Member& member) {
    const auto record = pods_.find(member.pod);
    if (record == pods_.end() || record->second.workload != id) return;
    record->second.workload = WorkloadId::None;
    if (record->second.slot == kNone) pods_.erase(record);
  });
}

void Engine::schedule_review(WorkloadId id, bool replan) {
  const auto work = works_.find(id);
  if (work == works_.end()) return;
  work->second.replan |= replan;
  if (!std::exchange(work->second.to_review, true)) to_review_.push_back(id);
}

const Slot* Engine::slot_of(PodId pod) const {
  const auto record = pods_.find(pod);
  return record == pods_.end() || record->second.slot == kNone ? nullptr
                                                               : &ledger_.slot(record->second.slot);
}

WorkloadId Engine::workload_of(const Slot& slot) const {
  return slot.pod == PodId::None ? slot.held_for : pods_.at(slot.pod).workload;
}

const Workload* Engine::workload(WorkloadId id) const {
  const auto work = works_.find(id);
  return work == works_.end() ? nullptr : &work->second.spec;
}

bool Engine::releasing(WorkloadId id) const {
  const auto work = works_.find(id);
  return work != works_.end() && work->second.releasing;
}

}  // namespace muster::engine
