// How the engine decides: bring each changed workload up to date, then serve those that wait.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {
namespace {

// The bench gets this small a part of a budget, since whoever comes meanwhile waits for it.
constexpr int64_t kBenchShare = 256;
constexpr int64_t kLeastBenchSteps = 16;
constexpr int64_t kWholeBudget = int64_t{1} << 48;
constexpr int kFreeReversals = 1;
constexpr Duration kFirstRestraint = std::chrono::minutes(5);

}  // namespace

Decisions Engine::decide(Time now, int64_t budget) {
  Decisions decisions;
  if (!to_regroup_.empty()) {
    for (const WorkloadId id : std::exchange(to_regroup_, {}))
      decisions.regroupings.push_back({id});
    decisions.next_deadline = now;
    return decisions;
  }
  const bool has_news = !to_review_.empty();
  now_ = now;
  focus_ = WorkloadId::None;
  follow_brake(now, decisions);
  explanations_.clear();
  parts_->forest.prune();
  parts_->placer.fragmentation_model().recompute(ledger_);
  forecast_is_old_ = true;
  for (TimerQueue<WorkloadId>* timer_queue : {&alarms_, &overruns_, &retries_}) {
    while (const std::optional<WorkloadId> id = timer_queue->take_due(now)) schedule_review(*id);
  }
  parts_->risky_nodes.expire(now);
  parts_->kept_quota.release_due(now);
  carry_out_orders(now, decisions);
  note_departures(now);
  if (cluster_changed_) follow_cluster();
  wants_shopping_ |= cluster_changed_ || !freed_.empty() || !contested_.empty();
  settle_contests(decisions);
  review_changed(now, decisions);
  if (std::exchange(supply_changed_, false) || cluster_changed_) renew_purchases(now);
  begin_round(now);

  bool busy = serve_until_calm(now, budget, decisions);
  if (!busy && shopping_due(now) <= now) {
    go_shopping(now, decisions);
    // The refusals that its own reservations lead to are no news.
    busy = serve_until_calm(now, budget, decisions);
    wants_shopping_ = false;
  }
  // A node that is bought may mend a gang where it is.
  while (!busy && !unrepaired_.empty() && shopping_due(now) == kNever) {
    move_unrepaired(now, decisions);
    busy = serve_until_calm(now, budget, decisions);
  }
  if (!busy && parts_->scheduling_queue.has_throttled_work()) {
    busy = true;
    if (!has_news) serve_bench(now, kLeastBenchSteps + budget / kBenchShare, decisions);
  }
  decisions.next_deadline =
      busy || !decisions.regroupings.empty()
          ? now
          : std::min({alarms_.next_deadline(), parts_->reservations.next_deadline(now),
                      impatient_at_, shopping_due(now), brake_.next_deadline(),
                      parts_->kept_quota.next_deadline()});
  // A reservation that counts on an estimate must hear that it was wrong.
  Time& overrun =
      parts_->reservations.all().empty() ? decisions.idle_deadline : decisions.next_deadline;
  overrun = std::min(overrun, overruns_.next_deadline());
  decisions.idle_deadline =
      std::min({decisions.idle_deadline, parts_->reservations.retry(), retries_.next_deadline(),
                scale_up_plan_.next_deadline > now ? scale_up_plan_.next_deadline : kNever});
  return decisions;
}

void Engine::begin_round(Time now) {
  parts_->scheduling_queue.begin_cycle(now);
  if (impatient_at_ <= now) {
    impatient_at_ = kNever;
    parts_->scheduling_queue.activate_inadmissible();
  }
  if (std::exchange(cluster_changed_, false)) {
    parts_->scheduling_queue.activate_inadmissible();
    parts_->scheduling_queue.activate_infeasible(edited_);
    edited_.clear();
    parts_->reservations.cluster_changed();
  }
}

// What one decision frees, or places, may be what a workload refused earlier was waiting for.
// Returns whether the budget ran out first.
bool Engine::serve_until_calm(Time now, int64_t& budget, Decisions& decisions) {
  bool busy = true;
  while (busy && budget > 0) busy = serve(now, budget, decisions);
  return busy;
}

// Reservations are brought up to date first, so that room that is freed early can go to them.
// Returns whether it did anything.
bool Engine::serve(Time now, int64_t& budget, Decisions& decisions) {
  review_promises(now);
  review_changed(now, decisions);
  parts_->quota_tracker.decayed_usage().apply_changes(now);
  const bool relieved = parts_->quota_tracker.take_freed();
  wants_offer_ |= relieved;
  wants_shopping_ |= relieved;
  if (relieved || !freed_.empty()) parts_->reservations.mark_dirty();
  bool busy = parts_->reservations.is_due(now);
  if (busy) replan(now, decisions);
  make_offers();
  for (WorkloadId next{};
       budget > 0 && (next = parts_->scheduling_queue.next()) != WorkloadId::None;) {
    busy = true;
    budget -= try_to_start(next, now, decisions);
    if (parts_->reservations.is_dirty(now)) break;
  }
  return busy;
}

// It stops at a start, whose consequences come first.
void Engine::serve_bench(Time now, int64_t budget, Decisions& decisions) {
  const uint64_t starts = starts_;
  for (WorkloadId next{}; starts == starts_ && (next = parts_->scheduling_queue.next_throttled(
                                                    budget)) != WorkloadId::None;) {
    budget -= SchedulingQueue::kStepsPerRefusal + try_to_start(next, now, decisions);
    // The last purchases were made without this refusal.
    wants_shopping_ = true;
  }
}

void Engine::follow_cluster() {
  count_capacity();
  for (const WorkloadId id : std::exchange(obstructed_, {})) {
    if (WorkloadInfo* workload = parts_->workloads.find(id)) workload->later_step_refusal = {};
    schedule_review(id);
  }
}

void Engine::count_capacity() {
  const QuotaForest& quotas = parts_->quota_tracker.quotas();
  bool is_needed = false;
  for (QueueId id = 0; id < quotas.size(); ++id) is_needed |= quotas.divides_cluster(id);
  if (!is_needed) return;
  std::map<std::string, double> capacity;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node) {
    const Node& spec = ledger_.node(node);
    for (const Resources* offered : {&spec.allocatable, &spec.devices->unlisted}) {
      for (const auto& [resource, amount] : *offered)
        capacity[resource] += static_cast<double>(amount);
    }
  }
  parts_->quota_tracker.set_capacity(std::move(capacity));
}

void Engine::make_offers() {
  if (parts_->quota_tracker.quotas().size() > 0) {
    for (const NodeId node : freed_) {
      for (const SlotId slot : ledger_.slots_on(node)) {
        const WorkloadInfo* neighbour =
            parts_->workloads.find(parts_->workloads.owner_of(ledger_.slot(slot)));
        if (neighbour && neighbour->candidate)
          parts_->candidate_index.mark_changed(*neighbour->candidate);
      }
    }
  }
  if (std::exchange(wants_offer_, false) || !freed_.empty())
    parts_->scheduling_queue.requeue_inadmissible(freed_);
  freed_.clear();
  parts_->scheduling_queue.activate_on_pod_count_changes();
}

int64_t Engine::try_to_start(WorkloadId id, Time now, Decisions& decisions) {
  WorkloadInfo& workload = *parts_->workloads.find(id);
  const bool was_promised = workload.preemption != nullptr;
  if (was_promised) {
    // Nobody can come between giving the room up and taking it.
    withdraw(id);
    if (workload.quota_usage && !workload.admission)
      parts_->quota_tracker.replace(*workload.quota_usage, {});
    wants_offer_ = true;
  }
  workload.preemption_backoff.is_active &= workload.preemption_backoff.demand_revision == demand_ ||
                                           now < workload.preemption_backoff.until;
  PlanResult result = weigh(workload, now, nullptr);
  if (!was_promised && asks_for_regrouping(workload, result, now, decisions)) return kWholeBudget;
  if (result.plan && workload.awaits_first_placement && workload.spec.later_steps) {
    workload.later_step_refusal =
        CopyOnWrite<Refusal>::from_optional(obstacle_to_later_steps(workload, now));
    if (workload.later_step_refusal) obstructed_.insert(id);
  }
  if (result.plan && !workload.later_step_refusal) {
    start(workload, *result.plan, now, decisions);
    return result.steps;
  }
  if (was_promised || workload.later_step_refusal) {
    review(id, workload, now, decisions);
    return result.steps;
  }
  if (WorkloadInfo* shorter =
          result.blocked_by_reservation
              ? parts_->workloads.find(SchedulingQueue::shorter_in_class(*workload.queue_handle))
              : nullptr) {
    PlanResult second = weigh(*shorter, now, nullptr);
    result.steps += second.steps;
    if (second.plan) {
      start(*shorter, *second.plan, now, decisions);
      return result.steps;
    }
  }
  park(workload, result);
  return result.steps;
}

void Engine::park(WorkloadInfo& workload, const PlanResult& result) {
  // Terms go by labels, which the others in its line need not share.
  if (!result.pod_counts.empty() && workload.queue_handle->position.entry.is_new) {
    const QueueId queue = workload.queue_handle->sub_queue->queue;
    leave_queue(workload);
    workload.queue_handle = parts_->scheduling_queue.add(workload.id, workload.spec,
                                                         ClassQueue::EntryKind::Unique, queue);
  }
  // Whatever is freed may let a broken gang evict, or move whole.
  const bool is_broken = workload.partial_since != kNever;
  if (is_broken) unrepaired_.insert(workload.id);
  parts_->scheduling_queue.mark_inadmissible(*workload.queue_handle,
                                             result.lacks_only_capacity && !is_broken,
                                             result.pod_counts, result.steps);
  impatient_at_ = std::min(impatient_at_, result.may_evict_at);
  holds_back_ |= result.blocked_by_reservation;
  // A pass after every refusal on the bench would be at the others' cost.
  parts_->reservations.on_refusal(workload, workload.queue_handle->sub_queue->is_throttled
                                                ? now_ + std::chrono::seconds(1)
                                                : Time::min());
}

void Engine::start(WorkloadInfo& workload, AdmissionPlan& plan, Time now, Decisions& decisions) {
  const WorkloadId id = workload.id;
  ++starts_;
  if (workload.awaits_first_placement) {
    workload.start_kind =
        parts_->reservations.find(id) ? StartKind::Reserved : StartKind::Immediate;
    if (plan.backfills) workload.start_kind = StartKind::Backfilled;
  }
  if (plan.overrides_reservation || !workload.awaits_first_placement)
    parts_->reservations.mark_dirty();
  cancel_reservation(id);
  if (!plan.immediate) {
    promise(id, workload, plan, now, decisions);
  } else if (plan.admission) {
    workload.admission = std::move(plan.admission);
    workload.admission->since = now;
    workload.is_admission_stale = false;
    decisions.admissions.push_back(id);
  }
  seat(id, workload, plan, decisions);
  review(id, workload, now, decisions);
  if (!plan.charges.empty()) count_charge(workload, plan, now);
}

void Engine::count_charge(const WorkloadInfo& workload, const AdmissionPlan& plan, Time now) {
  const QuotaForest& quotas = parts_->quota_tracker.quotas();
  parts_->scheduling_queue.reorder_around(quotas.cell(plan.charges[0].cell).queue);
  if (workload.quota_usage->account.empty()) return;
  for (const auto& [cell, amount] : plan.charges) {
    parts_->quota_tracker.decayed_usage().add_entry_penalty(
        workload.quota_usage->account, quotas.resource_of(cell), quotas.whole(cell, amount), now);
  }
}

PlanResult Engine::weigh_in_turn(const WorkloadInfo& workload, Time now, Refusal* why) {
  // Room that another scheduler is clearing belongs to its pod, unless ours is more important.
  Transaction outranked(ledger_);
  for (const auto& [slot, priority] : nominations_) {
    if (priority < workload.spec.pod_priority) outranked.release(slot);
  }
  // Work that has a claim already goes before all reservations.
  const bool is_fresh = workload.queue_handle && workload.queue_handle->position.entry.is_new;
  const PlanningWindow planning_window =
      is_fresh ? parts_->reservations.window_for(workload.id, now) : PlanningWindow{now};
  PlanResult result =
      AdmissionPlanner(parts_->scheduling_context, workload, planning_window, why).plan();
  const std::span all = parts_->reservations.all();
  if (!is_fresh || !result.plan || !result.plan->immediate ||
      planning_window.ahead.size() + 1 >= all.size()) {
    return result;
  }
  // It may take what is reserved behind it, but not when other room will do.
  PlanResult gentler =
      AdmissionPlanner(parts_->scheduling_context, workload, {now, all, workload.id})
          .plan_at(AdmissionPlanner::QuotaMode::Free);
  result.steps += gentler.steps;
  if (gentler.plan) {
    gentler.plan->backfills = result.plan->backfills;
    result.plan = std::move(gentler.plan);
  }
  return result;
}

// Queued work is only given holds here, and its pods claim them at its review.
void Engine::seat(WorkloadId id, WorkloadInfo& workload, const AdmissionPlan& plan,
                  Decisions& decisions) {
  for (const auto& [member, node, allocations] : plan.preemption.placement.assignments) {
    Slot slot{.node = node, .profile = member->profile, .allocations = allocations};
    if (member->pod == PodId::None || workload.spec.queue_binding || workload.preemption) {
      slot.state = Slot::State::Held;
      slot.held_for = id;
      workload.holds[member->rank] = ledger_.add(std::move(slot));
    } else {
      slot.pod = member->pod;
      parts_->workloads.pods.at(member->pod).slot = ledger_.add(std::move(slot));
      decisions.binds.push_back({id, member->pod, member->rank});
    }
  }
}

void Engine::promise(WorkloadId id, WorkloadInfo& workload, AdmissionPlan& plan, Time now,
                     Decisions& decisions) {
  AcceleratorCount eviction_cost;
  for (const auto& [victim, cause] : plan.preemption.victims) {
    WorkloadInfo& other = *parts_->workloads.find(victim);
    if (other.started_at == kNever) {
      withdraw(victim);
    } else if (!other.eviction) {
      parts_->workloads.count_accelerators(other, eviction_cost);
      evict(other, {cause, workload.spec.name}, now, decisions);
    }
    if (std::exchange(other.preemption_backoff.has_preempted, false)) restrain(other, now);
    review(victim, other, now, decisions);
    workload.preemption_backoff.has_preempted = true;
  }
  brake_.count_eviction(eviction_cost.thousandths(), now);
  std::vector<PodId>& awaited = plan.preemption.awaited;
  std::erase_if(awaited, [&](PodId pod) { return !is_placed(pod); });
  Duration grace{};
  for (const PodId pod : awaited)
    grace = std::max(grace, parts_->workloads.pods.at(pod).grace_period);
  workload.preemption = std::make_unique<PendingPreemption>(PendingPreemption{
      plan.charges, std::move(awaited), now, now + grace, now + grace + kStuckPodTimeout});
  promised_.insert(id);
  decisions.waiting.push_back(id);
}

// An increment ends with its eviction, so its gang keeps the count for the next. That of one that
// has run for a while starts anew, since a workload may grow and shrink for months.
void Engine::restrain(WorkloadInfo& victim, Time now) {
  PreemptionBackoff& preemption_backoff = victim.preemption_backoff;
  WorkloadInfo* gang = parts_->workloads.find(victim.spec.gang);
  if (gang && victim.started_at < now - kFirstRestraint) preemption_backoff = {};
  if (++preemption_backoff.reversals > kFreeReversals) {
    preemption_backoff.demand_revision = demand_;
    preemption_backoff.until =
        now +
        kFirstRestraint * (1 << std::min(preemption_backoff.reversals - kFreeReversals - 1, 6));
    preemption_backoff.is_active = true;
  }
  if (gang) gang->increment_backoff = CopyOnWrite(preemption_backoff);
}

void Engine::evict(WorkloadInfo& workload, Eviction eviction, Time now, Decisions& decisions) {
  const WorkloadId id = workload.id;
  eviction.decided = now;
  workload.eviction = std::make_unique<Eviction>(eviction);
  parts_->reservations.mark_dirty();
  withdraw(id);
  // Its increments go by the same writes.
  bool has_pods = false;
  const auto mark_leaving = [&](SlotId slot) {
    has_pods = true;
    ledger_.set_leaving(slot, true);
  };
  parts_->workloads.for_each_slot(workload, mark_leaving);
  for (const WorkloadId part : parts_->workloads.increments_of(id)) {
    WorkloadInfo& increment = *parts_->workloads.find(part);
    withdraw(part);
    parts_->workloads.for_each_slot(increment, mark_leaving);
    if (!increment.eviction) increment.eviction = std::make_unique<Eviction>(eviction);
    review(part, increment, now, decisions);
  }
  if (eviction.cause != Eviction::Cause::Recorded && (has_pods || workload.admission)) {
    decisions.evictions.push_back(id);
  }
}

// A promise is ripe when its room and quota are really free. One that is overdue is given up, and
// its victims that are still there are no longer counted on.
void Engine::review_promises(Time now) {
  std::vector<WorkloadId> overdue;
  for (const WorkloadId id : promised_) {
    PendingPreemption& pending_preemption = *parts_->workloads.find(id)->preemption;
    while (!pending_preemption.awaited_pods.empty() &&
           !is_placed(pending_preemption.awaited_pods.back()))
      pending_preemption.awaited_pods.pop_back();
    if (pending_preemption.victims_gone) continue;
    if (pending_preemption.awaited_pods.empty() &&
        parts_->quota_tracker.quotas().fits(pending_preemption.charges, UsageView::Current)) {
      pending_preemption.victims_gone = true;
      pending_preemption.deadline = kNever;
      schedule_review(id);
    } else if (pending_preemption.deadline <= now) {
      overdue.push_back(id);
    }
  }
  for (const WorkloadId id : overdue) {
    for (const PodId pod : parts_->workloads.find(id)->preemption->awaited_pods) {
      if (!is_placed(pod)) continue;
      WorkloadStore::PodInfo& record = parts_->workloads.pods.at(pod);
      record.stuck = true;
      ledger_.set_leaving(record.slot, false);
    }
    withdraw(id);
  }
}

}  // namespace muster::engine
