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
    decisions.wake = now;
    return decisions;
  }
  const bool has_news = !to_review_.empty();
  now_ = now;
  focus_ = WorkloadId::None;
  follow_brake(now, decisions);
  explanations_.clear();
  parts_->forest.prune();
  parts_->placer.mix().settle(ledger_);
  forecast_is_old_ = true;
  for (Agenda<WorkloadId>* agenda : {&alarms_, &overruns_, &retries_}) {
    while (const std::optional<WorkloadId> id = agenda->take_due(now)) schedule_review(*id);
  }
  parts_->suspects.expire(now);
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
  if (!busy && parts_->lobby.bench_has_work()) {
    busy = true;
    if (!has_news) serve_bench(now, kLeastBenchSteps + budget / kBenchShare, decisions);
  }
  decisions.wake = busy || !decisions.regroupings.empty()
                       ? now
                       : std::min({alarms_.wake(), parts_->timeline.wake(now), impatient_at_,
                                   shopping_due(now), brake_.wake(), parts_->kept_quota.wake()});
  // A reservation that counts on an estimate must hear that it was wrong.
  Time& overrun = parts_->timeline.reservations().empty() ? decisions.idle_wake : decisions.wake;
  overrun = std::min(overrun, overruns_.wake());
  decisions.idle_wake = std::min({decisions.idle_wake, parts_->timeline.retry(), retries_.wake(),
                                  shopping_.wake > now ? shopping_.wake : kNever});
  return decisions;
}

void Engine::begin_round(Time now) {
  parts_->lobby.begin_round(now);
  if (impatient_at_ <= now) {
    impatient_at_ = kNever;
    parts_->lobby.wake_all();
  }
  if (std::exchange(cluster_changed_, false)) {
    parts_->lobby.wake_all();
    parts_->lobby.wake_shelved(edited_);
    edited_.clear();
    parts_->timeline.cluster_changed();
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
  parts_->treasury.accounts().settle(now);
  const bool relieved = parts_->treasury.take_relief();
  wants_offer_ |= relieved;
  wants_shopping_ |= relieved;
  if (relieved || !freed_.empty()) parts_->timeline.stir();
  bool busy = parts_->timeline.is_due(now);
  if (busy) replan(now, decisions);
  make_offers();
  for (WorkloadId next{}; budget > 0 && (next = parts_->lobby.next()) != WorkloadId::None;) {
    busy = true;
    budget -= try_to_start(next, now, decisions);
    if (parts_->timeline.is_stirred(now)) break;
  }
  return busy;
}

// It stops at a start, whose consequences come first.
void Engine::serve_bench(Time now, int64_t budget, Decisions& decisions) {
  const uint64_t starts = starts_;
  for (WorkloadId next{};
       starts == starts_ && (next = parts_->lobby.next_on_bench(budget)) != WorkloadId::None;) {
    budget -= Lobby::kStepsPerRefusal + try_to_start(next, now, decisions);
    // The last purchases were made without this refusal.
    wants_shopping_ = true;
  }
}

void Engine::follow_cluster() {
  count_capacity();
  for (const WorkloadId id : std::exchange(obstructed_, {})) {
    if (Work* work = parts_->works.find(id)) work->obstacle = {};
    schedule_review(id);
  }
}

void Engine::count_capacity() {
  const QuotaForest& quotas = parts_->treasury.quotas();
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
  parts_->treasury.set_capacity(std::move(capacity));
}

void Engine::make_offers() {
  if (parts_->treasury.quotas().size() > 0) {
    for (const NodeId node : freed_) {
      for (const SlotId slot : ledger_.slots_on(node)) {
        const Work* neighbour = parts_->works.find(parts_->works.owner_of(ledger_.slot(slot)));
        if (neighbour && neighbour->runner) parts_->runners.improve_prospects(*neighbour->runner);
      }
    }
  }
  if (std::exchange(wants_offer_, false) || !freed_.empty()) parts_->lobby.offer(freed_);
  freed_.clear();
  parts_->lobby.wake_for_tallies();
}

int64_t Engine::try_to_start(WorkloadId id, Time now, Decisions& decisions) {
  Work& work = *parts_->works.find(id);
  const bool was_promised = work.promise != nullptr;
  if (was_promised) {
    // Nobody can come between giving the room up and taking it.
    withdraw(id);
    if (work.holding && !work.admission) parts_->treasury.replace(*work.holding, {});
    wants_offer_ = true;
  }
  work.restraint.holds &= work.restraint.demand == demand_ || now < work.restraint.until;
  Verdict verdict = weigh(work, now, nullptr);
  if (!was_promised && asks_for_regrouping(work, verdict, now, decisions)) return kWholeBudget;
  if (verdict.plan && work.is_untouched && work.spec.later_steps) {
    work.obstacle = Boxed<Refusal>::if_any(obstacle_to_later_steps(work, now));
    if (work.obstacle) obstructed_.insert(id);
  }
  if (verdict.plan && !work.obstacle) {
    start(work, *verdict.plan, now, decisions);
    return verdict.steps;
  }
  if (was_promised || work.obstacle) {
    review(id, work, now, decisions);
    return verdict.steps;
  }
  if (Work* shorter =
          verdict.held_back ? parts_->works.find(Lobby::shorter_than(*work.place)) : nullptr) {
    Verdict second = weigh(*shorter, now, nullptr);
    verdict.steps += second.steps;
    if (second.plan) {
      start(*shorter, *second.plan, now, decisions);
      return verdict.steps;
    }
  }
  park(work, verdict);
  return verdict.steps;
}

void Engine::park(Work& work, const Verdict& verdict) {
  // Terms go by labels, which the others in its line need not share.
  if (!verdict.tallies.empty() && work.place->place.ticket.fresh) {
    const QueueId queue = work.place->lane->queue;
    leave_queue(work);
    work.place = parts_->lobby.join(work.id, work.spec, WaitQueue::Standing::Unique, queue);
  }
  // Whatever is freed may let a broken gang evict, or move whole.
  const bool is_broken = work.broken_since != kNever;
  if (is_broken) unrepaired_.insert(work.id);
  parts_->lobby.park(*work.place, verdict.lacks_only_room && !is_broken, verdict.tallies,
                     verdict.steps);
  impatient_at_ = std::min(impatient_at_, verdict.may_evict_at);
  holds_back_ |= verdict.held_back;
  // A pass after every refusal on the bench would be at the others' cost.
  parts_->timeline.notice_refusal(
      work, work.place->lane->is_benched ? now_ + std::chrono::seconds(1) : Time::min());
}

void Engine::start(Work& work, Plan& plan, Time now, Decisions& decisions) {
  const WorkloadId id = work.id;
  ++starts_;
  if (work.is_untouched) {
    work.start = parts_->timeline.find(id) ? Start::Reserved : Start::Immediate;
    if (plan.backfills) work.start = Start::Backfilled;
  }
  if (plan.intrudes || !work.is_untouched) parts_->timeline.stir();
  cancel_reservation(id);
  if (!plan.immediate) {
    promise(id, work, plan, now, decisions);
  } else if (plan.admission) {
    work.admission = std::move(plan.admission);
    work.admission->since = now;
    work.outgrown = false;
    decisions.admissions.push_back(id);
  }
  seat(id, work, plan, decisions);
  review(id, work, now, decisions);
  if (!plan.charges.empty()) count_charge(work, plan, now);
}

void Engine::count_charge(const Work& work, const Plan& plan, Time now) {
  const QuotaForest& quotas = parts_->treasury.quotas();
  parts_->lobby.reorder_around(quotas.cell(plan.charges[0].cell).queue);
  if (work.holding->account.empty()) return;
  for (const auto& [cell, amount] : plan.charges) {
    parts_->treasury.accounts().count_entry(work.holding->account, quotas.resource_of(cell),
                                            quotas.whole(cell, amount), now);
  }
}

Verdict Engine::weigh_in_turn(const Work& work, Time now, Refusal* why) {
  // Room that another scheduler is clearing belongs to its pod, unless ours is more important.
  Transaction outranked(ledger_);
  for (const auto& [slot, priority] : nominations_) {
    if (priority < work.spec.pod_priority) outranked.release(slot);
  }
  // Work that has a claim already goes before all reservations.
  const bool is_fresh = work.place && work.place->place.ticket.fresh;
  const Outlook outlook = is_fresh ? parts_->timeline.outlook_for(work.id, now) : Outlook{now};
  Verdict verdict = Judge(parts_->scene, work, outlook, why).weigh();
  const std::span all = parts_->timeline.reservations();
  if (!is_fresh || !verdict.plan || !verdict.plan->immediate ||
      outlook.ahead.size() + 1 >= all.size()) {
    return verdict;
  }
  // It may take what is reserved behind it, but not when other room will do.
  Verdict gentler = Judge(parts_->scene, work, {now, all, work.id}).foresee(Judge::Quota::Free);
  verdict.steps += gentler.steps;
  if (gentler.plan) {
    gentler.plan->backfills = verdict.plan->backfills;
    verdict.plan = std::move(gentler.plan);
  }
  return verdict;
}

// Queued work is only given holds here, and its pods claim them at its review.
void Engine::seat(WorkloadId id, Work& work, const Plan& plan, Decisions& decisions) {
  for (const auto& [member, node, grants] : plan.preemption.placement.assignments) {
    Slot slot{.node = node, .profile = member->profile, .grants = grants};
    if (member->pod == PodId::None || work.spec.enrolment || work.promise) {
      slot.state = Slot::State::Held;
      slot.held_for = id;
      work.holds[member->rank] = ledger_.add(std::move(slot));
    } else {
      slot.pod = member->pod;
      parts_->works.pods.at(member->pod).slot = ledger_.add(std::move(slot));
      decisions.binds.push_back({id, member->pod, member->rank});
    }
  }
}

void Engine::promise(WorkloadId id, Work& work, Plan& plan, Time now, Decisions& decisions) {
  AcceleratorCount toll;
  for (const auto& [victim, cause] : plan.preemption.victims) {
    Work& other = *parts_->works.find(victim);
    if (other.since == kNever) {
      withdraw(victim);
    } else if (!other.eviction) {
      parts_->works.count_accelerators(other, toll);
      evict(other, {cause, work.spec.name}, now, decisions);
    }
    if (std::exchange(other.restraint.has_preempted, false)) restrain(other, now);
    review(victim, other, now, decisions);
    work.restraint.has_preempted = true;
  }
  brake_.count_eviction(toll.thousandths(), now);
  std::vector<PodId>& awaited = plan.preemption.awaited;
  std::erase_if(awaited, [&](PodId pod) { return !placed(pod); });
  Duration grace{};
  for (const PodId pod : awaited) grace = std::max(grace, parts_->works.pods.at(pod).grace_period);
  work.promise = std::make_unique<Promise>(
      Promise{plan.charges, std::move(awaited), now, now + grace, now + grace + kPatience});
  promised_.insert(id);
  decisions.waiting.push_back(id);
}

// An increment ends with its eviction, so its gang keeps the count for the next. That of one that
// has run for a while starts anew, since a workload may grow and shrink for months.
void Engine::restrain(Work& victim, Time now) {
  Restraint& restraint = victim.restraint;
  Work* gang = parts_->works.find(victim.spec.gang);
  if (gang && victim.since < now - kFirstRestraint) restraint = {};
  if (++restraint.reversals > kFreeReversals) {
    restraint.demand = demand_;
    restraint.until =
        now + kFirstRestraint * (1 << std::min(restraint.reversals - kFreeReversals - 1, 6));
    restraint.holds = true;
  }
  if (gang) gang->growth_restraint = Boxed(restraint);
}

void Engine::evict(Work& work, Eviction eviction, Time now, Decisions& decisions) {
  const WorkloadId id = work.id;
  eviction.decided = now;
  work.eviction = std::make_unique<Eviction>(eviction);
  parts_->timeline.stir();
  withdraw(id);
  // Its increments go by the same writes.
  bool has_pods = false;
  const auto mark_leaving = [&](SlotId slot) {
    has_pods = true;
    ledger_.set_leaving(slot, true);
  };
  parts_->works.for_each_slot(work, mark_leaving);
  for (const WorkloadId part : parts_->works.increments_of(id)) {
    Work& increment = *parts_->works.find(part);
    withdraw(part);
    parts_->works.for_each_slot(increment, mark_leaving);
    if (!increment.eviction) increment.eviction = std::make_unique<Eviction>(eviction);
    review(part, increment, now, decisions);
  }
  if (eviction.cause != Eviction::Cause::Recorded && (has_pods || work.admission)) {
    decisions.evictions.push_back(id);
  }
}

// A promise is ripe when its room and quota are really free. One that is overdue is given up, and
// its victims that are still there are no longer counted on.
void Engine::review_promises(Time now) {
  std::vector<WorkloadId> overdue;
  for (const WorkloadId id : promised_) {
    Promise& promise = *parts_->works.find(id)->promise;
    while (!promise.awaited.empty() && !placed(promise.awaited.back())) promise.awaited.pop_back();
    if (promise.ripe) continue;
    if (promise.awaited.empty() &&
        parts_->treasury.quotas().fits(promise.charges, Tense::Present)) {
      promise.ripe = true;
      promise.deadline = kNever;
      schedule_review(id);
    } else if (promise.deadline <= now) {
      overdue.push_back(id);
    }
  }
  for (const WorkloadId id : overdue) {
    for (const PodId pod : parts_->works.find(id)->promise->awaited) {
      if (!placed(pod)) continue;
      Works::Pod& record = parts_->works.pods.at(pod);
      record.stuck = true;
      ledger_.set_leaving(record.slot, false);
    }
    withdraw(id);
  }
}

}  // namespace muster::engine
