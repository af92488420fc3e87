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

State state_of(const AssignedPod& assigned_pod) {
  if (assigned_pod.state == AssignedPod::State::Nominated) return State::Nominated;
  return assigned_pod.state == AssignedPod::State::Bound ? State::Bound : State::Terminating;
}

// A pod that does not say which devices it has keeps those that it was given.
bool stands_for(const Slot& slot, const AssignedPod& assigned_pod) {
  return slot.state != State::Nominated && slot.state != State::Planned &&
         slot.profile == assigned_pod.profile &&
         (slot.allocations == assigned_pod.allocations ||
          (!assigned_pod.allocations && !slot.shape().devices.empty()));
}

bool holds_for_late_member(const WorkloadInfo& workload) {
  bool holds = false;
  if (workload.holds.empty()) return holds;
  workload.spec.root.for_each_member([&](const Member& member) {
    holds = holds || (member.late && workload.holds.contains(member.rank));
  });
  return holds;
}

// Whether the one's admission, which no write can record any more, may not suit the other.
bool is_other_work(const Workload& before, const Workload& after) {
  if (!before.queue_binding || !after.queue_binding || after.queue_binding->admission) return false;
  const std::string& record = before.queue_binding->workload_uid;
  return record.empty() ? before.root != after.root : record != after.queue_binding->workload_uid;
}

}  // namespace

Engine::Engine(Settings settings)
    : settings_(std::move(settings)),
      parts_(std::make_unique<Parts>(settings_, ledger_, scorer_named(settings_.scorer), brake_,
                                     focus_)) {}

Engine::~Engine() = default;

DecayedUsage& Engine::decayed_usage() { return parts_->quota_tracker.decayed_usage(); }

void Engine::set_node(Node node) { node_changed(ledger_.set_node(std::move(node))); }

void Engine::remove_node(const std::string& name) { node_changed(ledger_.remove_node(name)); }

void Engine::node_changed(NodeId node) {
  if (node == kNone) return;
  ledger_.exists(node) ? parts_->risky_nodes.set(node, ledger_.node(node))
                       : parts_->risky_nodes.erase(node);
  cluster_changed_ = true;
  edited_.insert(node);
  parts_->reservations.node_changed(node);
  for (const SlotId id : ledger_.slots_on(node)) {
    const Slot& slot = ledger_.slot(id);
    // New labels may have moved it out of the gang's domain, which no test of one node would see.
    schedule_review(parts_->workloads.owner_of(slot), slot.withdrawable());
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
    if (before.leaving) record_disruption(*before.profile, parts_->budgets);
  }
  ledger_.set_state(slot, state);
}

void Engine::set_assigned_pod(PodId pod, const AssignedPod& assigned_pod) {
  WorkloadStore::PodInfo& record = parts_->workloads.pods[pod];
  record.grace_period = assigned_pod.grace_period;
  record.since = assigned_pod.since;
  record.backfilled = assigned_pod.backfilled;
  record.is_service = assigned_pod.is_service;
  const State state = state_of(assigned_pod);
  const WorkloadInfo* workload = parts_->workloads.find(record.workload);
  const bool leaving =
      !record.stuck && (state == State::Terminating || (workload && workload->eviction));
  bool expected = assigned_pod.is_expected;
  if (record.slot != kNone) {
    const Slot& slot = ledger_.slot(record.slot);
    if (stands_for(slot, assigned_pod) && ledger_.node(slot.node).name == assigned_pod.node) {
      if (slot.state != state) change_state(record.slot, state);
      if (!workload && state == State::Bound) ledger_.set_end(record.slot, assigned_pod.ends);
      if (leaving && !slot.leaving) ledger_.set_leaving(record.slot, true);
      return;
    }
    // Handing a pod over changes its selector, and nothing else.
    expected = slot.state != State::Nominated && !slot.withdrawable() &&
               ledger_.node(slot.node).name == assigned_pod.node;
    free_slot(record.slot);
  }
  const NodeId node = ledger_.intern_node(assigned_pod.node);
  record.slot = ledger_.add(
      {node, state, assigned_pod.profile, pod, WorkloadId::None, leaving, assigned_pod.permanent,
       workload ? workload->expected_end : assigned_pod.ends, assigned_pod.allocations});
  if (state == State::Terminating) departing_.insert(pod);
  if (!expected) parts_->reservations.mark_dirty();
  if (state == State::Nominated) nominations_[record.slot] = assigned_pod.priority;
  if (!assigned_pod.is_expected) contested_.insert(node);
  peers_contested_ |= InterPodFit::concerns(ledger_, *assigned_pod.profile);
  // Somebody else placed a member, so what was planned for the others may no longer go with it.
  schedule_review(record.workload, !expected);
}

void Engine::remove_assigned_pod(PodId pod) {
  const auto record = parts_->workloads.pods.find(pod);
  if (record == parts_->workloads.pods.end()) return;
  if (record->second.slot != kNone) free_slot(record->second.slot);
  parts_->reservations.on_pod_gone(pod);
  schedule_review(record->second.workload);
  if (record->second.workload == WorkloadId::None) parts_->workloads.pods.erase(record);
}

void Engine::remove_duplicate_pod(PodId occupant) {
  const auto record = parts_->workloads.pods.extract(occupant);
  departing_.erase(occupant);
  ledger_.remove(record.mapped().slot);
}

void Engine::set_workload(WorkloadId id, Workload workload) {
  const auto [entry, added] = parts_->workloads.all.try_emplace(id);
  WorkloadInfo& work = entry->second;
  work.id = id;
  // Increments come and go with evictions, so they are no change in what users ask for.
  demand_ += added && !workload.is_increment() ? 1 : 0;
  if (!added) {
    if (work.spec == workload) return;
    prepare_for_edit(work, workload);
  }
  if (added || work.spec.root.size() == 0)
    parts_->placer.fragmentation_model().record(workload.root);
  if (work.spec.is_increment()) parts_->workloads.increments.erase({work.spec.gang, id});
  if (workload.is_increment()) parts_->workloads.increments.emplace(workload.gang, id);
  work.spec = std::move(workload);
  work.later_step_refusal = {};
  if (const WorkloadInfo* gang = parts_->workloads.gang_of(work); gang && added)
    work.preemption_backoff = *gang->increment_backoff;
  work.spec.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    // A pod that comes from another workload brings none of its plans along.
    WorkloadId& owner = parts_->workloads.pods[member.pod].workload;
    if (owner != WorkloadId::None) withdraw(owner);
    owner = id;
  });
  schedule_review(work);
}

// Takes back all that does not suit its next version.
void Engine::prepare_for_edit(WorkloadInfo& workload, const Workload& next) {
  if (workload.admission && !workload.is_admission_recorded && is_other_work(workload.spec, next))
    workload.admission.reset();
  // The pods of an admitted gang, and late ones, come one by one. The plan must outlast that.
  if ((workload.admission || (!workload.preemption && holds_for_late_member(workload))) &&
      workload.spec.root.topology_request == next.root.topology_request) {
    keep_what_still_holds(workload, next);
  } else if (!workload.preemption || workload.spec.root != next.root || next.blocker) {
    withdraw(workload.id);
  }
  workload.is_admission_stale = true;
  leave_queue(workload);
  disown_members(workload.id, workload);
  parts_->reservations.workload_changed(workload.id);
  if (workload.started_at != kNever && workload.spec.timing.runtime_key != next.timing.runtime_key)
    parts_->run_times.unwatch(workload.spec.timing.runtime_key, workload.id);
}

void Engine::keep_what_still_holds(WorkloadInfo& workload, const Workload& next) {
  absl::flat_hash_map<int, std::pair<const Group*, const Member*>> places;  // by rank
  next.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) places[member.rank] = {&pod_set, &member};
  });
  workload.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      const auto place = places.find(member.rank);
      const bool stands = place != places.end() &&
                          place->second.first->topology_request == pod_set.topology_request;
      if (const auto hold = workload.holds.find(member.rank);
          !stands && hold != workload.holds.end()) {
        free_slot(hold->second);
        workload.holds.erase(hold);
      }
      const Slot* slot = parts_->workloads.slot_of(member.pod);
      if (slot && slot->withdrawable() && !(stands && *place->second.second == member))
        free_slot(parts_->workloads.pods.at(member.pod).slot);
    }
  });
}

void Engine::remove_workload(WorkloadId id) {
  WorkloadInfo* workload = parts_->workloads.find(id);
  if (!workload) return;
  demand_ += workload->spec.is_increment() ? 0 : 1;
  workload->is_dirty = true;  // so that `withdraw` does not ask for one
  withdraw(id);
  forget_times(*workload);
  keep_quota_for_replacement(*workload);
  disown_members(id, *workload);
  drop_runner(*workload);
  parts_->queue_nodes.replace(workload->queue_nodes, {});
  if (workload->quota_usage) parts_->quota_tracker.replace(*workload->quota_usage, {});
  alarms_.erase(id);
  retries_.erase(id);
  reprieved_.erase(id);
  parts_->workloads.increments.erase({workload->spec.gang, id});
  review_increments(id);
  // The gang's eviction may wait for this increment, or its quota may count on it.
  if (const WorkloadInfo* gang = parts_->workloads.gang_of(*workload);
      gang && (gang->eviction || gang->partial_since != kNever || gang->has_unreturned_quota))
    schedule_review(gang->id);
  set_waiting(*workload, false);
  parts_->workloads.all.erase(id);
  // A standby never decides, and must not collect ids for ever.
  if (to_review_.size() > 2 * parts_->workloads.all.size() + 1024) {
    std::erase_if(to_review_, [&](WorkloadId other) { return !parts_->workloads.find(other); });
  }
}

// All that names a queue by its id is made again at the reviews.
void Engine::set_queues(QueueForest forest) {
  std::vector<WorkloadId> queued;
  for (const auto& [id, workload] : parts_->workloads.all) {
    if (workload.spec.queue_binding || workload.quota_usage) queued.push_back(id);
  }
  std::ranges::sort(queued);
  for (const WorkloadId id : queued) {
    WorkloadInfo& workload = *parts_->workloads.find(id);
    if (workload.preemption) withdraw(id);
    workload.is_admission_stale = true;
    leave_queue(workload);
    drop_runner(workload);
    parts_->queue_nodes.replace(workload.queue_nodes, {});
    if (workload.quota_usage) parts_->quota_tracker.replace(*workload.quota_usage, {});
    schedule_review(id);
  }
  ++demand_;
  parts_->kept_quota.release_due(kNever - Duration(1));
  parts_->scheduling_queue.remove_queues();
  parts_->reservations.queues_changed();
  parts_->flavor_injector.clear_cache();
  parts_->quota_tracker.set_queues(std::move(forest), settings_.fair_sharing);
  cluster_changed_ = true;
}

void Engine::set_node_verdicts(const std::string& name,
                               const std::optional<NodeVerdicts>& node_verdicts) {
  for (const NodeId node : ledger_.set_verdicts(name, node_verdicts)) {
    contested_.insert(node);
    parts_->reservations.node_changed(node);
    cluster_changed_ = true;
    ++freed_slots_;
  }
}

void Engine::set_resource_quota(const std::string& name, std::map<std::string, Amount> headroom) {
  parts_->quota_tracker.set_resource_quota(name, std::move(headroom));
}

void Engine::set_disruption_budget(const std::string& name,
                                   std::optional<DisruptionBudget> budget) {
  if (budget) {
    parts_->budgets.insert_or_assign(name, std::move(*budget));
  } else {
    parts_->budgets.erase(name);
  }
}

const std::string* Engine::begin_bind(PodId pod) {
  const Slot* slot = parts_->workloads.slot_of(pod);
  if (!slot || slot->state != State::Planned) return nullptr;
  ledger_.set_state(parts_->workloads.pods.at(pod).slot, State::Binding);
  if (const WorkloadInfo* gang =
          parts_->workloads.gang_of(*parts_->workloads.find(parts_->workloads.owner_of(*slot)));
      gang && gang->partial_since != kNever)
    to_regroup_.insert(gang->id);
  return &ledger_.node(slot->node).name;
}

void Engine::bind_not_done(PodId pod) {
  const Slot* slot = parts_->workloads.slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  schedule_review(parts_->workloads.owner_of(*slot), true);
  remove_assigned_pod(pod);
}

void Engine::bind_refused(PodId pod, std::string message, Time now) {
  const Slot* slot = parts_->workloads.slot_of(pod);
  if (!slot || slot->state != State::Binding) return;
  if (WorkloadInfo* workload = parts_->workloads.find(parts_->workloads.owner_of(*slot))) {
    std::unique_ptr<RequeueBackoff>& requeue_backoff = workload->requeue_backoff;
    // The refusals of one gang's binds arrive together, and are one setback.
    if (!requeue_backoff || requeue_backoff->until <= now) {
      const bool again = requeue_backoff && now - requeue_backoff->until < kLongestPause;
      const Duration pause =
          again ? std::min(2 * requeue_backoff->pause, kLongestPause) : kFirstPause;
      requeue_backoff = std::make_unique<RequeueBackoff>(
          RequeueBackoff{{Blocker::Kind::Refused, std::move(message)},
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

void Engine::leave_queue(WorkloadInfo& workload) {
  if (workload.queue_handle)
    SchedulingQueue::remove(*std::exchange(workload.queue_handle, std::nullopt));
}

// Gives back all that the workload has and the world has not yet heard of.
void Engine::withdraw(WorkloadId id) {
  if (!parts_->workloads.find(id)) return;
  WorkloadInfo& workload = *parts_->workloads.find(id);
  leave_queue(workload);
  if (std::exchange(workload.preemption, nullptr)) promised_.erase(id);
  for (auto& [rank, hold] : workload.holds) free_slot(hold);
  workload.holds.clear();
  workload.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = parts_->workloads.slot_of(member.pod);
    if (slot && slot->withdrawable() && parts_->workloads.owner_of(*slot) == id)
      free_slot(parts_->workloads.pods.at(member.pod).slot);
  });
  schedule_review(id);
}

void Engine::disown_members(WorkloadId id, const WorkloadInfo& workload) {
  workload.spec.root.for_each_member([&](const Member& member) {
    const auto record = parts_->workloads.pods.find(member.pod);
    if (record == parts_->workloads.pods.end() || record->second.workload != id) return;
    record->second.workload = WorkloadId::None;
    const SlotId slot = record->second.slot;
    if (slot == kNone) parts_->workloads.pods.erase(record);
    // It is no longer a guest, nor has it the workload's limit.
    if (slot != kNone && ledger_.slot(slot).state != State::Terminating)
      ledger_.set_end(slot, kNever);
  });
}

void Engine::schedule_review(WorkloadId id, bool replan) {
  if (WorkloadInfo* workload = parts_->workloads.find(id)) schedule_review(*workload, replan);
}

void Engine::schedule_review(WorkloadInfo& workload, bool replan) {
  workload.needs_replan |= replan;
  if (!std::exchange(workload.is_dirty, true)) to_review_.push_back(workload.id);
}

}  // namespace muster::engine
