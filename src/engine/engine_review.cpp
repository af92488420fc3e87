// How the engine brings a workload that has changed up to date.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {
namespace {

using Standing = ClassQueue::EntryKind;
using Steering = QueueBinding::BindMode;

const Charges kNoCharges;

bool is_steered(const WorkloadInfo& workload) {
  return !workload.spec.queue_binding || workload.spec.queue_binding->bind_mode != Steering::None;
}

// All that remote work gets here is quota.
bool needs_places(const WorkloadInfo& workload) {
  return workload.spec.is_remote() ? !workload.admission && !workload.preemption
                                   : is_steered(workload);
}

// Whether somebody else has taken these very devices.
bool is_overdrawn(const Ledger& ledger, NodeId node,
                  const std::vector<DeviceAllocation>& allocations) {
  const CopyOnWrite<Devices>& devices = ledger.node(node).devices;
  return !devices || !are_free(*devices, ledger.device_use(node), allocations);
}

// Of the pods that the record has not given back, those that are no members any more.
int64_t unreturned_pods(const PodSetAssignment& assignment, const Workload& workload,
                        int64_t members) {
  const auto& returned = workload.queue_binding->reclaimable;
  if (!returned) return 0;
  const auto own = returned->find(assignment.pod_set);
  return assignment.pods - (own == returned->end() ? 0 : own->second) - members;
}

bool shares_devices(const Workload& workload, const std::string& name) {
  bool shares = false;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    for (const SharedClaim& claim : pod_set.members[0].profile->shape->shared_claims)
      shares |= pod_set.name == name && claim.charges != Resources{};
  });
  return shares;
}

// Members that have left give their part back. One that may come again keeps it until the record
// says so, or it would take back what another workload has by then. One that has become an
// increment is charged there.
int64_t pods_charged(const PodSetAssignment& assignment, WorkloadInfo& workload,
                     const WorkloadStore& workloads) {
  const int64_t members = workload.spec.root.size_of(assignment.pod_set).value_or(assignment.pods);
  // The last pod of a shared claim has all its devices.
  if (members < assignment.pods && shares_devices(workload.spec, assignment.pod_set))
    return assignment.pods;
  int64_t unreturned = unreturned_pods(assignment, workload.spec, members);
  if (unreturned <= 0) return members;
  workload.has_unreturned_quota = true;
  for (const WorkloadId id : workloads.increments_of(workload.id)) {
    workloads.find(id)->spec.root.for_each_pod_set([&](const Group& pod_set) {
      if (pod_set.name != assignment.pod_set) return;
      for (const Member& member : pod_set.members) {
        if (const Slot* slot = workloads.slot_of(member.pod); slot && !slot->withdrawable())
          --unreturned;
      }
    });
  }
  return members + std::max<int64_t>(0, unreturned);
}

Charges charges_for(WorkloadInfo& workload, const WorkloadStore& workloads, QuotaForest& quotas) {
  const Admission& admission = *workload.admission;
  workload.has_unreturned_quota = false;
  const QueueId queue = quotas.find(admission.queue);
  Charges sum;
  for (const PodSetAssignment& assignment : admission.pod_sets) {
    const int64_t left = pods_charged(assignment, workload, workloads);
    for (const auto& [resource, flavor] : assignment.flavors) {
      const Amount part = assignment.usage_of(resource, left);
      if (queue != kNone && part > 0)
        add_to(sum, {quotas.charge_for(queue, flavor, resource, part)});
    }
  }
  return sum;
}

// Kueue admits nothing that a queue has no quota for, but Volcano and YuniKorn do.
bool has_no_quota(const QuotaForest& quotas, QueueId queue, const Charges& charges) {
  const auto is_stated = [&](Charge charge) { return quotas.is_within_nominal({charge.cell, 1}); };
  return quotas.divides_cluster(queue) && std::ranges::none_of(charges, is_stated);
}

}  // namespace

// Finds the binds and the plans that another scheduler's pods have overtaken.
void Engine::settle_contests(Decisions& decisions) {
  // A promise's holds share their nodes with its victims, and are planned anew when those have
  // gone.
  const auto is_plan = [&](const Slot& slot) {
    return slot.withdrawable() &&
           (slot.state == Slot::State::Planned ||
            !parts_->workloads.find(parts_->workloads.owner_of(slot))->preemption);
  };
  for (const NodeId node : contested_) {
    const std::span slots = ledger_.slots_on(node);
    for (const SlotId id : std::vector(slots.begin(), slots.end())) {
      const Slot& slot = ledger_.slot(id);
      const bool is_bind = slot.state == Slot::State::Binding;
      if (!is_bind && !is_plan(slot)) continue;
      Transaction without(ledger_);
      without.release(id);
      if (is_bind) {
        // Its devices may be on claims by now, so only plain resources count.
        if (NodeFit(ledger_, PodShape{slot.shape().requests}).copies(node) == 0)
          decisions.conflicted_binds.push_back(slot.pod);
      } else if (!NodeFit(ledger_, slot.shape()).fits(node) ||
                 (slot.allocations && is_overdrawn(ledger_, node, *slot.allocations))) {
        schedule_review(parts_->workloads.owner_of(slot), true);
      }
    }
  }
  contested_.clear();
  if (!std::exchange(peers_contested_, false)) return;
  for (const Slot& slot : ledger_.slots()) {
    if (slot.node != kNone && is_plan(slot) && InterPodFit::concerns(ledger_, *slot.profile))
      schedule_review(parts_->workloads.owner_of(slot), true);
  }
}

void Engine::review_changed(Time now, Decisions& decisions) {
  // Increments go by the state of their gang, and take the quota that no record names.
  if (!parts_->workloads.increments.empty()) {
    std::ranges::stable_partition(to_review_, [&](WorkloadId id) {
      const WorkloadInfo* workload = parts_->workloads.find(id);
      return !workload || !workload->spec.is_increment();
    });
  }
  for (const WorkloadId id : std::exchange(to_review_, {})) {
    WorkloadInfo* workload = parts_->workloads.find(id);
    if (!workload) continue;
    if (std::exchange(workload->needs_replan, false)) withdraw(id);
    review(id, *workload, now, decisions);
    workload->is_dirty = false;
    if (workload->is_waiting) decisions.waiting.push_back(id);
  }
}

// Puts the workload where its slots and its admission say that it belongs: in the lobby, under the
// clock of a broken gang, or at rest.
void Engine::review(WorkloadId id, WorkloadInfo& workload, Time now, Decisions& decisions) {
  const bool was_listed = std::exchange(workload.is_dirty, true);  // what follows asks for no other
  leave_queue(workload);
  if (workload.spec.queue_binding || workload.admission)
    follow_record(id, workload, now, decisions);
  if (!workload.holds.empty()) claim_holds(id, workload, decisions);
  // The members that a repair was for have finished, or have come by nodes otherwise.
  if (workload.preemption && workload.admission && workload.holds.empty()) withdraw(id);
  Progress state = progress(workload);
  if (watch_breach(workload, state, now, decisions)) state = progress(workload);

  if (workload.eviction && !workload.admission && !state.runs) workload.eviction.reset();
  Time resumes = std::max(workload.spec.timing.not_before,
                          workload.requeue_backoff ? workload.requeue_backoff->until : Time{});
  if (resumes <= now) join_queue(id, workload, state);
  if (resumes > now && workload.requeue_backoff && workload.requeue_backoff->is_chronic)
    retries_.set(id, std::exchange(resumes, now));
  workload.awaits_first_placement = workload.queue_handle &&
                                    workload.queue_handle->position.entry.is_new &&
                                    state.unplaced == state.members;
  if (const Reservation* held = parts_->reservations.find(id);
      held && held->kind != Reservation::Kind::Move && !workload.awaits_first_placement) {
    cancel_reservation(id);
  }
  const bool was_running = workload.started_at != kNever;
  settle_start(workload, state, now);
  settle_end(workload, now);
  if (std::exchange(workload.could_grow, workload.may_grow()) != workload.may_grow())
    review_increments(id);
  if (workload.spec.queue_binding || workload.quota_usage) settle_holding(workload);
  if (workload.quota_usage) settle_nodes(workload);
  const Time protected_until = settle_runner(workload, was_running, now);
  const Time released_at = release_time(workload, now);
  alarms_.set(id,
              std::min({released_at > now ? released_at : kNever, protected_until,
                        resumes > now ? resumes : kNever,
                        workload.preemption ? workload.preemption->deadline : kNever,
                        workload.preemption_backoff.until > now ? workload.preemption_backoff.until
                                                                : kNever}));
  set_waiting(workload, state.unplaced > 0 || workload.preemption || is_breached(workload, state) ||
                            blocker(workload, state));
  workload.is_dirty = was_listed;
}

// An admission that the world has not recorded yet stands, since its write may be on its way.
void Engine::follow_record(WorkloadId id, WorkloadInfo& workload, Time now, Decisions& decisions) {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (binding && binding->has_no_workload_object) {
    follow_nodes(workload, now);
    if (binding->evicted && workload.admission && !workload.eviction &&
        !try_to_evict(workload, {Eviction::Cause::QueueStopped}, now, decisions))
      reprieved_.insert(id);
    return;
  }
  if (binding && binding->admission) {
    if (workload.preemption && !workload.admission) withdraw(id);
    // A record keeps only whole seconds, and which work is newest matters.
    const Time since = workload.admission ? workload.admission->since : binding->admission->since;
    workload.admission = std::make_unique<Admission>(*binding->admission);
    workload.admission->since = since;
    workload.is_admission_recorded = true;
    if (binding->evicted && !workload.eviction)
      evict(workload, {Eviction::Cause::Recorded}, now, decisions);
  } else if (std::exchange(workload.is_admission_recorded, false) || !binding) {
    withdraw(id);
    if (progress(workload).started == 0) keep_quota_for_replacement(workload);
    workload.admission.reset();
  }
  if (!workload.needs_admission() || workload.eviction || progress(workload).started == 0 ||
      parts_->quota_tracker.quotas().find(binding->queue) == kNone) {
    return;
  }
  if (std::optional<Admission> implied =
          AdmissionPlanner(parts_->scheduling_context, workload).infer_admission()) {
    workload.admission = std::make_unique<Admission>(std::move(*implied));
    workload.admission->since = now;
    decisions.admissions.push_back(id);
  }
}

// Work that keeps no record is charged for its members as they now are.
void Engine::follow_nodes(WorkloadInfo& workload, Time now) {
  Progress state = progress(workload);
  // What has grown before it started asks for quota anew.
  if (workload.admission && workload.is_admission_stale && state.started == 0 &&
      state.unplaced > 0) {
    withdraw(workload.id);
    state = progress(workload);
  }
  // A promise to a gang that has started is for its repair.
  if (workload.preemption ? !workload.admission
                          : state.started + state.planned == 0 && workload.holds.empty()) {
    workload.admission.reset();
  } else if (!workload.admission || workload.is_admission_stale) {
    const Time since =
        workload.admission ? workload.admission->since : std::min(now, first_start(workload));
    workload.admission = std::make_unique<Admission>(
        AdmissionPlanner(parts_->scheduling_context, workload).infer_admission().value());
    workload.admission->since = since;
  }
  workload.is_admission_stale = false;
  workload.is_admission_recorded = workload.admission != nullptr;
}

// A pod takes the room that was held for its rank, if it is what was planned for.
void Engine::claim_holds(WorkloadId id, WorkloadInfo& workload, Decisions& decisions) {
  const Progress state = progress(workload);
  const bool has_begun =
      workload.spec.is_under_way || state.started > 0 || (state.planned > 0 && state.missing == 0);
  if (!workload.admission && !workload.preemption && !has_begun) return withdraw(id);
  const bool may_claim = may_start(workload, state);
  bool replan = false;
  workload.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      if (member.pod != PodId::None && workload.holds.contains(member.rank) &&
          (may_claim || is_placed(member.pod)))
        replan |= !claim_hold(workload, pod_set, member, decisions);
    }
  });
  if (replan) withdraw(id);
}

// Returns whether the rest of the plan still stands.
bool Engine::claim_hold(WorkloadInfo& workload, const Group& pod_set, const Member& member,
                        Decisions& decisions) {
  const auto hold = workload.holds.find(member.rank);
  const Slot held = ledger_.slot(hold->second);
  const PodShape& shape = *member.profile->shape;
  // The pod may lack its flavor's tolerations until it is bound.
  const ShapeRef flavored =
      workload.admission
          ? parts_->flavor_injector.apply(member.profile->shape, pod_set.name, *workload.admission,
                                          parts_->quota_tracker.quotas())
          : member.profile->shape;
  // The other holds of its group would keep it out of their domain.
  if (InterPodFit::differ_in_group(ledger_, *held.profile, *member.profile)) return false;
  const bool same_peers = InterPodFit::may_replace(ledger_, *held.profile, *member.profile);
  ledger_.remove(hold->second);
  workload.holds.erase(hold);
  const bool has_slot = is_placed(member.pod);
  if (has_slot || !same_peers || !NodeFit(ledger_, *flavored).fits(held.node)) {
    freed_.insert(held.node);
    return has_slot || !same_peers;
  }
  parts_->workloads.pods.at(member.pod).slot =
      ledger_.add({.node = held.node,
                   .profile = member.profile,
                   .pod = member.pod,
                   .allocations = held.shape().devices == shape.devices ? held.allocations
                                                                        : DeviceAllocations()});
  decisions.binds.push_back({workload.id, member.pod, member.rank});
  return true;
}

void Engine::join_queue(WorkloadId id, WorkloadInfo& workload, const Progress& progress) {
  if (workload.eviction || workload.later_step_refusal || !is_steered(workload) ||
      blocker(workload, progress))
    return;
  if (workload.preemption ? !workload.preemption->victims_gone : progress.unplaced == 0) return;
  // Their nodes may come back, and nothing says any more which domain they were in.
  if (progress.lost > 0 && progress.lost == progress.started && !workload.spec.root.minimum) return;
  const bool awaits_late_members = progress.started > 0 && !workload.spec.root.minimum;
  if (workload.preemption || workload.admission || awaits_late_members) {
    // Until an admission is recorded, the members that it leaves out are still there.
    if (workload.admission && !workload.is_admission_recorded) return;
    workload.queue_handle =
        parts_->scheduling_queue.add(id, workload.spec, Standing::InProgress, kNone);
    return;
  }
  const QueueId queue =
      workload.spec.queue_binding
          ? parts_->quota_tracker.quotas().find(workload.spec.queue_binding->queue)
          : kNone;
  if (workload.spec.queue_binding && queue == kNone) return;
  const bool is_like_others = progress.unplaced == progress.members &&
                              !workload.preemption_backoff.is_active &&
                              !workload.spec.keeps_place && !parts_->reservations.find(id);
  workload.queue_handle = parts_->scheduling_queue.add(
      id, workload.spec, is_like_others ? Standing::Shared : Standing::Unique, queue);
}

void Engine::settle_holding(WorkloadInfo& workload) {
  QuotaUsage wanted;
  if (workload.admission) {
    QuotaForest& quotas = parts_->quota_tracker.quotas();
    wanted = {charges_for(workload, parts_->workloads, quotas), true, !workload.eviction};
    const QueueId queue = quotas.find(workload.admission->queue);
    if (queue != kNone && quotas.queue(queue).by_past_usage) {
      wanted.account = workload.spec.queue_binding->account;
    }
  } else if (workload.preemption) {
    wanted = {workload.preemption->charges, false, true};
  }
  if (!wanted.charges.empty()) wanted.ends = workload.expected_end;
  if (wanted.is_after_preemption && workload.spec.queue_binding) {
    wanted.usage_limits = workload.spec.queue_binding->usage_limits;
    wanted.resource_quotas = pending_resource_quota_use(
        workload.spec, [&](const Member& member) { return workload.holds.contains(member.rank); });
  }
  if (!workload.quota_usage && wanted != QuotaUsage{})
    workload.quota_usage = std::make_unique<QuotaUsage>();
  if (workload.quota_usage) parts_->quota_tracker.replace(*workload.quota_usage, std::move(wanted));
}

void Engine::settle_nodes(WorkloadInfo& workload) {
  QueueNodes::Use use;
  if (const QuotaUsage& quota_usage = *workload.quota_usage;
      quota_usage.is_after_preemption && !quota_usage.charges.empty()) {
    parts_->workloads.for_each_slot(workload, [&](SlotId id) {
      const Slot& slot = ledger_.slot(id);
      if (slot.shape().thousandths() > 0) use.nodes.push_back(slot.node);
    });
    use.queue = parts_->quota_tracker.quotas().cell(quota_usage.charges[0].cell).queue;
    use.is_endless = parts_->run_times.is_endless(workload.spec.timing);
  }
  parts_->queue_nodes.replace(workload.queue_nodes, std::move(use));
}

// Returns when its protection from eviction ends, if that is still to come. Work that is only
// promised its room loses no more than a restart, and no minimum run time protects it.
Time Engine::settle_runner(WorkloadInfo& workload, bool was_running, Time now) {
  const bool runs = workload.started_at != kNever;
  const bool is_promised = !runs && workload.preemption;
  const std::string* queue_name = workload.admission ? &workload.admission->queue : nullptr;
  if (is_promised && workload.spec.queue_binding) queue_name = &workload.spec.queue_binding->queue;
  const QuotaForest& quotas = parts_->quota_tracker.quotas();
  const QueueId queue = queue_name ? quotas.find(*queue_name) : kNone;
  const bool evictable = (runs || is_promised) && workload.spec.evictable && !workload.eviction &&
                         (queue != kNone || !queue_name);
  const Duration protection = std::max(settings_.minimum_run_time, workload.spec.timing.protection);
  if (!evictable || (runs && workload.started_at + protection > now)) {
    drop_runner(workload);
    return evictable ? workload.started_at + protection : kNever;
  }

  PreemptionCandidate preemption_candidate{
      .priority = workload.spec.priority,
      .gang = workload.spec.gang,
      .checkpoints = workload.spec.timing.checkpoints,
      .started_at = runs ? workload.started_at : workload.preemption->decided_at,
      .id = workload.id,
      .queue = queue,
      .pod_priority = workload.spec.pod_priority,
      .workload = &workload,
      .charges =
          queue == kNone || !workload.quota_usage ? &kNoCharges : &workload.quota_usage->charges};
  const WorkloadSize size = size_of(workload.spec);
  preemption_candidate.pods = size.pods;
  preemption_candidate.weight = size.weight;
  preemption_candidate.thousandths = size.thousandths;
  preemption_candidate.has_no_quota =
      queue != kNone && has_no_quota(quotas, queue, *preemption_candidate.charges);
  if (workload.candidate == preemption_candidate) return kNever;
  // Work that has just taken free room cannot be what kept anybody waiting, unless it borrows.
  wants_offer_ |= !workload.candidate &&
                  (was_running || parts_->candidate_index.may_be_borrower(preemption_candidate));
  drop_runner(workload);
  parts_->candidate_index.add(*(workload.candidate = preemption_candidate));
  return kNever;
}

void Engine::drop_runner(WorkloadInfo& workload) {
  if (workload.candidate)
    parts_->candidate_index.remove(*std::exchange(workload.candidate, std::nullopt));
}

Engine::Progress Engine::progress(const WorkloadInfo& workload) const {
  Progress state;
  workload.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = parts_->workloads.slot_of(member.pod);
    const bool is_unplaced =
        !slot && needs_places(workload) && !workload.holds.contains(member.rank);
    const bool has_started = slot && !slot->withdrawable();
    ++state.members;
    state.unplaced += static_cast<int>(is_unplaced);
    state.started += static_cast<int>(has_started);
    state.planned += static_cast<int>(slot && !has_started);
    if (member.late) return;
    const bool is_vacant = member.pod == PodId::None;
    const bool is_lost = has_started && !ledger_.exists(slot->node);
    state.vacant += static_cast<int>(is_vacant);
    state.lost += static_cast<int>(is_lost);
    state.missing += static_cast<int>(is_vacant || is_lost || is_unplaced);
  });
  state.runs = state.started > 0 || parts_->workloads.has_running_increments(workload.id);
  return state;
}

bool Engine::may_start(const WorkloadInfo& workload, const Progress& progress) {
  if (workload.preemption) return false;
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (!binding) return true;
  return workload.is_admission_recorded && binding->may_start &&
         (progress.unplaced == 0 || progress.started > 0) &&
         (binding->bind_mode == Steering::Bound || progress.vacant == 0);
}

// A stray pod makes nonsense of a gang, which then has no members, so it costs the others nothing.
bool Engine::is_breached(const WorkloadInfo& workload, const Progress& progress) {
  if (progress.missing == 0 || !is_steered(workload) || workload.spec.is_remote()) return false;
  if (workload.admission) return workload.spec.queue_binding->may_start || progress.unplaced > 0;
  const bool is_alone = progress.members == 1 && progress.started == 1;
  return !workload.spec.root.minimum && progress.runs && !is_alone;
}

// Missing and gated pods keep a gang from starting, but one that has started holds room for them.
const Blocker* Engine::blocker(const WorkloadInfo& workload, const Progress& progress) const {
  const std::optional<Blocker>& blocker = workload.spec.blocker;
  const bool begun = progress.started > 0 || workload.admission;
  if (blocker && (!begun || blocker->is_final())) return &*blocker;
  const Blocker* gang_first = begun ? nullptr : waits_for_gang(workload);
  return gang_first ? gang_first : brake_on(workload, progress);
}

void Engine::set_waiting(WorkloadInfo& workload, bool waiting) {
  wants_shopping_ |= waiting || workload.is_waiting;
  if (!workload.is_waiting) workload.waiting_since = now_;
  waiting_workloads_ += static_cast<size_t>(waiting) -
                        static_cast<size_t>(std::exchange(workload.is_waiting, waiting));
}

}  // namespace muster::engine
