// How the engine keeps work off nodes that may fail, and what it does about a gang that is broken.
#include <algorithm>
#include <ranges>

#include <absl/cleanup/cleanup.h>

#include "engine/engine.h"
#include "engine/parts.h"
#include "engine/placement/followers.h"

namespace muster::engine {
namespace {

// After a restart, a gang whose time is up gets this long to be made whole.
constexpr Duration kLastChance = std::chrono::seconds(5);

bool uses_any(const Plan& plan, const auto& nodes) {
  return std::ranges::any_of(plan.preemption.placement.assignments,
                             [&](const Assignment& one) { return nodes.contains(one.node); });
}

// The victims may lose more work, but may not be larger or of a higher priority.
bool evicts_no_more(const Plan& plan, const Plan& other) {
  const Loss& own = plan.preemption.loss;
  const Loss& theirs = other.preemption.loss;
  return (plan.immediate || !other.immediate) && own.broken_budgets <= theirs.broken_budgets &&
         own.worth <= theirs.worth && own.weight <= theirs.weight;
}

void vacate(Group& group, absl::FunctionRef<bool(const Member&)> leaves) {
  for (Member& member : group.members) {
    if (leaves(member)) member.pod = PodId::None;
  }
  for (Group& child : group.children) vacate(child, leaves);
}

void restore_selector(Group& pod_set, const PodShape& pristine) {
  if (pod_set.members.empty()) return;
  PodProfile profile = *pod_set.members[0].profile;
  PodShape shape = *profile.shape;
  shape.node_rules.required = pristine.node_rules.required;
  profile.shape = std::make_shared<PodShape>(std::move(shape));
  const ProfileRef restored = std::make_shared<PodProfile>(std::move(profile));
  for (Member& member : pod_set.members) member.profile = restored;
}

// As it would be after the move. Its pods are gone by then, and take nothing of a cap. Only a gang
// that is broken would start with fewer pods than it has.
Work after_move(const Work& work, bool is_whole) {
  Workload spec = work.spec;
  if (is_whole) unpin_followers(spec.root);
  if (spec.enrolment) {
    Enrolment& enrolment = spec.enrolment.edit();
    enrolment.caps.clear();
    if (work.broken_since == kNever) enrolment.fewest.reset();
    if (is_whole && enrolment.pristine) restore_selector(spec.root, *enrolment.pristine);
  }
  return {std::move(spec), work.id};
}

}  // namespace

Verdict Engine::weigh(const Work& work, Time now, Refusal* why) {
  Verdict verdict = weigh_in_turn(work, now, why);
  if (why || !verdict.plan) return verdict;
  const auto try_without = [&](const auto& nodes) {
    Transaction sealed(ledger_);
    for (const NodeId node : nodes) sealed.add(seal(node));
    Verdict other = weigh_in_turn(work, now, nullptr);
    verdict.steps += other.steps;
    if (other.plan && evicts_no_more(*other.plan, *verdict.plan))
      verdict.plan = std::move(other.plan);
  };
  const Suspects& suspects = parts_->suspects;
  if (!verdict.plan->immediate && uses_any(*verdict.plan, suspects.repaired()) &&
      is_wide_gang(work, verdict.plan->preemption.placement))
    try_without(suspects.repaired() | std::views::keys);
  if (uses_any(*verdict.plan, suspects.awaiting_maintenance()))
    try_without(suspects.awaiting_maintenance());
  return verdict;
}

void Engine::recall_breach(WorkloadId id, Time since, Time now) {
  const Time earliest = now + kLastChance - settings_.gang_timeout;
  if (Work* work = parts_->works.find(id))
    work->broken_since = std::min(now, std::max(since, earliest));
}

// Returns whether it is evicted for that.
bool Engine::watch_breach(Work& work, const Progress& progress, Time now, Decisions& decisions) {
  const bool breached = !work.eviction && is_breached(work, progress);
  // An increment that runs may stand in for what is missing.
  if (progress.missing > 0 && work.broken_since == kNever && !work.eviction &&
      parts_->works.has_running_increments(work.id))
    decisions.regroupings.push_back({work.id});
  work.broken_since = breached ? std::min(work.broken_since, now) : kNever;
  if (release_time(work, now) > now) return false;
  if (!try_to_evict(work, {Eviction::Cause::Broken}, now, decisions)) reprieved_.insert(work.id);
  if (work.eviction) work.broken_since = kNever;
  return work.eviction != nullptr;
}

// Room that is being cleared or bought for it is worth waiting for.
Time Engine::release_time(const Work& work, Time now) const {
  if (work.broken_since == kNever) return kNever;
  const Time due = work.broken_since + settings_.gang_timeout;
  if (due > now || !(work.promise || awaits_nodes(work.id))) return due;
  return std::min(now + kPatience, due + settings_.autoscaling.provision_time);
}

bool Engine::awaits_nodes(WorkloadId id) const {
  const Prospect* known = prospect(id);
  return known && known->kind == Prospect::Kind::Booting;
}

// Its other members would only stand idle until the timeout.
void Engine::move_unrepaired(Time now, Decisions& decisions) {
  for (const WorkloadId id : std::exchange(unrepaired_, {})) {
    Work* work = parts_->works.find(id);
    if (!work || work->broken_since == kNever || work->promise || work->eviction ||
        !work->spec.has_controller || awaits_nodes(id))
      continue;
    const Progress state = progress(*work);
    if (state.started == 0 || state.unplaced == 0 || fits_once_pods_have_left(*work, now)) continue;
    // The rest of a workload runs on without this step, which loses nothing by going now.
    const bool is_step = work->spec.is_increment();
    if (!is_step && !fits_again(*work, {.may_evict = true})) continue;
    if (try_to_evict(*work, {is_step ? Eviction::Cause::Broken : Eviction::Cause::Displaced}, now,
                     decisions))
      review(id, *work, now, decisions);
  }
}

bool Engine::fits_once_pods_have_left(const Work& work, Time now) {
  std::vector<SlotId> leaving;
  for (const auto& [node, amounts] : ledger_.leaving()) {
    std::ranges::copy_if(ledger_.slots_on(node), std::back_inserter(leaving),
                         [&](SlotId slot) { return ledger_.slot(slot).leaving; });
  }
  if (leaving.empty()) return false;
  Transaction gone(ledger_);
  for (const SlotId slot : leaving) gone.release(slot);
  return Judge(parts_->scene, work, {now}).foresee(Judge::Quota::Free).plan.has_value();
}

bool Engine::can_move(WorkloadId id, const Move& move) {
  const Work* work = parts_->works.find(id);
  if (!work || work->eviction || (!work->spec.root.minimum && progress(*work).missing > 0))
    return false;
  Workload leaving;
  work->spec.root.for_each_member([&](const Member& member) {
    if (move.takes(member.pod) && placed(member.pod)) leaving.root.members.push_back(member);
  });
  return !leaving.root.members.empty() &&
         Disruptions(parts_->budgets, ledger_, parts_->works).broken_with(leaving) == 0 &&
         fits_again(*work, move);
}

bool Engine::fits_again(const Work& work, const Move& move) {
  const bool is_whole = move.pods.empty();
  Transaction without(ledger_);
  parts_->works.for_each_slot(work, [&](SlotId slot) {
    if (move.takes(ledger_.slot(slot).pod)) without.release(slot);
  });
  for (const NodeId node : parts_->suspects.awaiting_maintenance()) without.add(seal(node));
  for (const std::string& node : move.shunned_nodes) without.add(seal(ledger_.find_node(node)));

  Work trial = after_move(work, is_whole);
  Group& root = trial.spec.root;
  if (std::exchange(root.minimum, std::nullopt))
    std::erase_if(root.members, [&](const Member& member) { return !placed(member.pod); });
  vacate(root, [&](const Member& member) { return move.takes(member.pod); });
  if (!is_whole) {
    trial.holds = work.holds;
    if (work.admission) trial.admission = std::make_unique<Admission>(*work.admission);
    if (work.holding) trial.holding = std::make_unique<Holding>(*work.holding);
  }
  const Holding* returned = is_whole ? work.holding.get() : nullptr;
  if (returned) parts_->treasury.suppose(*returned, -1);
  const absl::Cleanup restore = [&] {
    if (returned) parts_->treasury.suppose(*returned, 1);
  };
  Judge judge(parts_->scene, trial,
              is_whole ? parts_->timeline.outlook_for(work.id, now_) : Outlook{now_});
  return (move.may_evict ? judge.weigh() : judge.foresee(Judge::Quota::Free)).plan.has_value();
}

void Engine::carry_out_orders(Time now, Decisions& decisions) {
  for (auto& [id, eviction] : std::exchange(orders_, {})) {
    Work* work = parts_->works.find(id);
    if (!work || work->eviction || !try_to_evict(*work, std::move(eviction), now, decisions))
      continue;
    // A Workload's status keeps the backoff of work that has one.
    const Boxed<Enrolment>& enrolment = work->spec.enrolment;
    if (work->eviction->cause == Eviction::Cause::CannotStart &&
        (!enrolment || enrolment->keeps_no_record))
      back_off(*work, now);
  }
}

// Or it would take the same nodes again at once.
void Engine::back_off(Work& work, Time now) const {
  const Readiness& readiness = settings_.readiness;
  const Duration pause = readiness.pause_after(work.setback ? work.setback->pause : Duration{});
  work.setback = std::make_unique<Setback>(
      Setback{{Blocker::Kind::Held, "waits to be tried again, as " + work.eviction->subject},
              pause,
              now + pause,
              pause == readiness.longest_backoff});
}

}  // namespace muster::engine
