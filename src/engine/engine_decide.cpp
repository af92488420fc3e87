// How the engine decides: bring each changed workload up to date, then serve those that wait.
#include <algorithm>

#include "engine/engine.h"

namespace muster::engine {
namespace {

// How long a victim may outstay its grace period before it counts as stuck.
constexpr Duration kPatience = std::chrono::minutes(1);

constexpr int kFreeReversals = 1;
constexpr Duration kFirstRestraint = std::chrono::minutes(5);

}  // namespace

Decisions Engine::decide(Time now, int64_t budget) {
  Decisions decisions;
  explanations_.clear();
  while (const std::optional<WorkloadId> id = alarms_.take_due(now)) schedule_review(*id);
  mark_contested_plans();
  review_changed(now, decisions);
  lobby_.begin_round(now);
  if (std::exchange(cluster_changed_, false)) lobby_.wake_all();

  // What one decision frees, or places, may be what a workload refused earlier was waiting for.
  WorkloadId next = WorkloadId::None;
  do {
    review_promises(now);
    review_changed(now, decisions);
    treasury_.accounts().settle(now);
    make_offers();
    next = lobby_.next();
    if (next == WorkloadId::None) break;
    for (; budget > 0 && next != WorkloadId::None; next = lobby_.next()) {
      budget -= try_to_start(next, now, decisions);
    }
  } while (next == WorkloadId::None);

  decisions.wake = next == WorkloadId::None ? alarms_.wake() : now;
  return decisions;
}

void Engine::make_offers() {
  if (treasury_.quotas().size() > 0) {
    for (const NodeId node : freed_) {
      for (const SlotId slot : ledger_.slots_on(node)) {
        const Work* neighbour = works_.find(works_.owner_of(ledger_.slot(slot)));
        if (neighbour && neighbour->runner) runners_.improve_prospects(*neighbour->runner);
      }
    }
  }
  const bool relieved = treasury_.take_relief();
  if (std::exchange(new_victims_, false) || relieved || !freed_.empty()) lobby_.offer(freed_);
  freed_.clear();
  lobby_.wake_for_tallies();
}

int64_t Engine::try_to_start(WorkloadId id, Time now, Decisions& decisions) {
  Work& work = *works_.find(id);
  const bool was_promised = work.promise != nullptr;
  if (was_promised) {
    // Nobody can come between giving the room up and taking it.
    withdraw(id);
    if (work.holding) treasury_.replace(*work.holding, {});
    new_victims_ = true;
  }
  work.restraint.holds &= work.restraint.demand == demand_ || now < work.restraint.until;
  Verdict verdict = weigh(work, nullptr);
  if (!verdict.plan && !was_promised) {
    // Terms go by labels, which the others in its line need not share.
    if (!verdict.tallies.empty() && work.place->place.ticket.fresh) {
      const QueueId queue = work.place->lane->queue;
      leave_queue(work);
      work.place = lobby_.join(id, work.spec, WaitQueue::Standing::Unique, queue);
    }
    lobby_.park(*work.place, verdict.lacks_only_room, verdict.tallies);
    return verdict.steps;
  }

  if (verdict.plan && !verdict.plan->immediate) {
    promise(id, work, *verdict.plan, now, decisions);
  } else if (verdict.plan && verdict.plan->admission) {
    work.admission = std::move(verdict.plan->admission);
    work.admission->since = now;
    decisions.admissions.push_back(id);
  }
  if (verdict.plan) seat(id, work, *verdict.plan, decisions);
  review(id, work, now, decisions);
  if (verdict.plan && !verdict.plan->charges.empty()) count_charge(work, *verdict.plan, now);
  return verdict.steps;
}

void Engine::count_charge(const Work& work, const Plan& plan, Time now) {
  const QuotaForest& quotas = treasury_.quotas();
  lobby_.reorder_around(quotas.cell(plan.charges[0].cell).queue);
  if (work.holding->account.empty()) return;
  for (const auto& [cell, amount] : plan.charges) {
    treasury_.accounts().count_entry(work.holding->account, quotas.resource_of(cell), amount, now);
  }
}

Verdict Engine::weigh(const Work& work, Refusal* why) {
  // Room that another scheduler is clearing belongs to its pod, unless ours is more important.
  Transaction outranked(ledger_);
  for (const auto& [slot, priority] : nominations_) {
    if (priority < work.spec.pod_priority) outranked.release(slot);
  }
  const bool priced = work.place && work.place->line().price && !work.spec.enrolment->fewest;
  return Judge(scene_, flavoring_, work, why).weigh(priced ? &*work.place->line().price : nullptr);
}

// Queued work is only given holds here, and its pods claim them at its review.
void Engine::seat(WorkloadId id, Work& work, const Plan& plan, Decisions& decisions) {
  for (const auto& [member, node] : plan.preemption.placement.assignments) {
    if (member->pod == PodId::None || work.spec.enrolment || work.promise) {
      work.holds[member->rank] =
          ledger_.add({node, Slot::State::Held, member->profile, PodId::None, id});
    } else {
      works_.pods.at(member->pod).slot =
          ledger_.add({node, Slot::State::Planned, member->profile, member->pod});
      decisions.binds.push_back({id, member->pod, member->rank});
    }
  }
}

void Engine::promise(WorkloadId id, Work& work, Plan& plan, Time now, Decisions& decisions) {
  for (const auto& [victim, cause] : plan.preemption.victims) {
    Work& other = *works_.find(victim);
    evict(victim, other, {cause, work.spec.name}, decisions);
    if (Restraint& restraint = other.restraint;
        std::exchange(restraint.has_preempted, false) && ++restraint.reversals > kFreeReversals) {
      restraint.demand = demand_;
      restraint.until =
          now + kFirstRestraint * (1 << std::min(restraint.reversals - kFreeReversals - 1, 6));
      restraint.holds = true;
    }
    review(victim, other, now, decisions);
    work.restraint.has_preempted = true;
  }
  std::vector<PodId>& awaited = plan.preemption.awaited;
  std::erase_if(awaited, [&](PodId pod) { return !placed(pod); });
  Duration grace{};
  for (const PodId pod : awaited) grace = std::max(grace, works_.pods.at(pod).grace_period);
  work.promise =
      std::make_unique<Promise>(Promise{plan.charges, std::move(awaited), now + grace + kPatience});
  promised_.insert(id);
  decisions.waiting.push_back(id);
}

void Engine::evict(WorkloadId id, Work& work, Eviction eviction, Decisions& decisions) {
  withdraw(id);
  bool has_pods = false;
  works_.for_each_slot(work, [&](SlotId slot) {
    has_pods = true;
    ledger_.set_leaving(slot, true);
  });
  if (eviction.cause != Eviction::Cause::Recorded && (has_pods || work.admission)) {
    decisions.evictions.push_back(id);
  }
  work.eviction = std::make_unique<Eviction>(std::move(eviction));
}

// A promise is ripe when its room and quota are really free. One that is overdue is given up, and
// its victims that are still there are no longer counted on.
void Engine::review_promises(Time now) {
  std::vector<WorkloadId> overdue;
  for (const WorkloadId id : promised_) {
    Promise& promise = *works_.find(id)->promise;
    while (!promise.awaited.empty() && !placed(promise.awaited.back())) promise.awaited.pop_back();
    if (promise.ripe) continue;
    if (promise.awaited.empty() && treasury_.quotas().fits(promise.charges, Tense::Present)) {
      promise.ripe = true;
      promise.deadline = kNever;
      schedule_review(id);
    } else if (promise.deadline <= now) {
      overdue.push_back(id);
    }
  }
  for (const WorkloadId id : overdue) {
    for (const PodId pod : works_.find(id)->promise->awaited) {
      if (!placed(pod)) continue;
      Works::Pod& record = works_.pods.at(pod);
      record.stuck = true;
      ledger_.set_leaving(record.slot, false);
    }
    withdraw(id);
  }
}

}  // namespace muster::engine
