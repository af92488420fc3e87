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

bool uses_any(const AdmissionPlan& plan, const auto& nodes) {
  return std::ranges::any_of(plan.preemption.placement.assignments,
                             [&](const Assignment& one) { return nodes.contains(one.node); });
}

// The victims may lose more work, but may not be larger or of a higher priority.
bool evicts_no_more(const AdmissionPlan& plan, const AdmissionPlan& other) {
  const PreemptionCost& own = plan.preemption.cost;
  const PreemptionCost& theirs = other.preemption.cost;
  return (plan.immediate || !other.immediate) && own.violated_budgets <= theirs.violated_budgets &&
         own.rank <= theirs.rank && own.weight <= theirs.weight;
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
WorkloadInfo after_move(const WorkloadInfo& workload, bool is_whole) {
  Workload spec = workload.spec;
  if (is_whole) unpin_followers(spec.root);
  if (spec.queue_binding) {
    QueueBinding& binding = spec.queue_binding.edit();
    binding.resource_quotas.clear();
    if (workload.partial_since == kNever) binding.min_pods.reset();
    if (is_whole && binding.original_shape) restore_selector(spec.root, *binding.original_shape);
  }
  return {std::move(spec), workload.id};
}

}  // namespace

PlanResult Engine::weigh(const WorkloadInfo& workload, Time now, Refusal* why) {
  PlanResult result = weigh_in_turn(workload, now, why);
  if (why || !result.plan) return result;
  const auto try_without = [&](const auto& nodes) {
    Transaction sealed(ledger_);
    for (const NodeId node : nodes) sealed.add(block_node(node));
    PlanResult other = weigh_in_turn(workload, now, nullptr);
    result.steps += other.steps;
    if (other.plan && evicts_no_more(*other.plan, *result.plan))
      result.plan = std::move(other.plan);
  };
  const RiskyNodes& risky_nodes = parts_->risky_nodes;
  if (!result.plan->immediate && uses_any(*result.plan, risky_nodes.repaired()) &&
      is_multi_node_gang(workload, result.plan->preemption.placement))
    try_without(risky_nodes.repaired() | std::views::keys);
  if (uses_any(*result.plan, risky_nodes.awaiting_maintenance()))
    try_without(risky_nodes.awaiting_maintenance());
  return result;
}

void Engine::restore_partial_gang(WorkloadId id, Time since, Time now) {
  const Time earliest = now + kLastChance - settings_.gang_timeout;
  if (WorkloadInfo* workload = parts_->workloads.find(id))
    workload->partial_since = std::min(now, std::max(since, earliest));
}

// Returns whether it is evicted for that.
bool Engine::watch_breach(WorkloadInfo& workload, const Progress& progress, Time now,
                          Decisions& decisions) {
  const bool breached = !workload.eviction && is_breached(workload, progress);
  // An increment that runs may stand in for what is missing.
  if (progress.missing > 0 && workload.partial_since == kNever && !workload.eviction &&
      parts_->workloads.has_running_increments(workload.id))
    decisions.regroupings.push_back({workload.id});
  workload.partial_since = breached ? std::min(workload.partial_since, now) : kNever;
  if (release_time(workload, now) > now) return false;
  if (!try_to_evict(workload, {Eviction::Cause::PartialGangTimeout}, now, decisions))
    reprieved_.insert(workload.id);
  if (workload.eviction) workload.partial_since = kNever;
  return workload.eviction != nullptr;
}

// Room that is being cleared or bought for it is worth waiting for.
Time Engine::release_time(const WorkloadInfo& workload, Time now) const {
  if (workload.partial_since == kNever) return kNever;
  const Time due = workload.partial_since + settings_.gang_timeout;
  if (due > now || !(workload.preemption || awaits_nodes(workload.id))) return due;
  return std::min(now + kStuckPodTimeout, due + settings_.autoscaling.provision_time);
}

bool Engine::awaits_nodes(WorkloadId id) const {
  const ScaleUpStatus* known = scale_up_status(id);
  return known && known->kind == ScaleUpStatus::Kind::Booting;
}

// Its other members would only stand idle until the timeout.
void Engine::move_unrepaired(Time now, Decisions& decisions) {
  for (const WorkloadId id : std::exchange(unrepaired_, {})) {
    WorkloadInfo* workload = parts_->workloads.find(id);
    if (!workload || workload->partial_since == kNever || workload->preemption ||
        workload->eviction || !workload->spec.has_controller || awaits_nodes(id))
      continue;
    const Progress state = progress(*workload);
    if (state.started == 0 || state.unplaced == 0 || fits_once_pods_have_left(*workload, now))
      continue;
    // The rest of a workload runs on without this step, which loses nothing by going now.
    const bool is_step = workload->spec.is_increment();
    if (!is_step && !fits_again(*workload, {.may_evict = true})) continue;
    if (try_to_evict(*workload,
                     {is_step ? Eviction::Cause::PartialGangTimeout : Eviction::Cause::Displaced},
                     now, decisions))
      review(id, *workload, now, decisions);
  }
}

bool Engine::fits_once_pods_have_left(const WorkloadInfo& workload, Time now) {
  std::vector<SlotId> leaving;
  for (const auto& [node, amounts] : ledger_.leaving()) {
    std::ranges::copy_if(ledger_.slots_on(node), std::back_inserter(leaving),
                         [&](SlotId slot) { return ledger_.slot(slot).leaving; });
  }
  if (leaving.empty()) return false;
  Transaction gone(ledger_);
  for (const SlotId slot : leaving) gone.release(slot);
  return AdmissionPlanner(parts_->scheduling_context, workload, {now})
      .plan_at(AdmissionPlanner::QuotaMode::Free)
      .plan.has_value();
}

bool Engine::can_move(WorkloadId id, const Move& move) {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  if (!workload || workload->eviction ||
      (!workload->spec.root.minimum && progress(*workload).missing > 0))
    return false;
  Workload leaving;
  workload->spec.root.for_each_member([&](const Member& member) {
    if (move.includes(member.pod) && is_placed(member.pod)) leaving.root.members.push_back(member);
  });
  return !leaving.root.members.empty() &&
         DisruptionTracker(parts_->budgets, ledger_, parts_->workloads).violated_with(leaving) ==
             0 &&
         fits_again(*workload, move);
}

bool Engine::fits_again(const WorkloadInfo& workload, const Move& move) {
  const bool is_whole = move.pods.empty();
  Transaction without(ledger_);
  parts_->workloads.for_each_slot(workload, [&](SlotId slot) {
    if (move.includes(ledger_.slot(slot).pod)) without.release(slot);
  });
  for (const NodeId node : parts_->risky_nodes.awaiting_maintenance())
    without.add(block_node(node));
  for (const std::string& node : move.avoided_nodes)
    without.add(block_node(ledger_.find_node(node)));

  WorkloadInfo trial = after_move(workload, is_whole);
  Group& root = trial.spec.root;
  if (std::exchange(root.minimum, std::nullopt))
    std::erase_if(root.members, [&](const Member& member) { return !is_placed(member.pod); });
  vacate(root, [&](const Member& member) { return move.includes(member.pod); });
  if (!is_whole) {
    trial.holds = workload.holds;
    if (workload.admission) trial.admission = std::make_unique<Admission>(*workload.admission);
    if (workload.quota_usage)
      trial.quota_usage = std::make_unique<QuotaUsage>(*workload.quota_usage);
  }
  const QuotaUsage* returned = is_whole ? workload.quota_usage.get() : nullptr;
  if (returned) parts_->quota_tracker.simulate(*returned, -1);
  const absl::Cleanup restore = [&] {
    if (returned) parts_->quota_tracker.simulate(*returned, 1);
  };
  AdmissionPlanner admission_planner(
      parts_->scheduling_context, trial,
      is_whole ? parts_->reservations.window_for(workload.id, now_) : PlanningWindow{now_});
  return (move.may_evict ? admission_planner.plan()
                         : admission_planner.plan_at(AdmissionPlanner::QuotaMode::Free))
      .plan.has_value();
}

void Engine::carry_out_orders(Time now, Decisions& decisions) {
  for (auto& [id, eviction] : std::exchange(orders_, {})) {
    WorkloadInfo* workload = parts_->workloads.find(id);
    if (!workload || workload->eviction ||
        !try_to_evict(*workload, std::move(eviction), now, decisions))
      continue;
    // A Workload's status keeps the backoff of work that has one.
    const CopyOnWrite<QueueBinding>& binding = workload->spec.queue_binding;
    if (workload->eviction->cause == Eviction::Cause::CannotStart &&
        (!binding || binding->has_no_workload_object))
      back_off(*workload, now);
  }
}

// Or it would take the same nodes again at once.
void Engine::back_off(WorkloadInfo& workload, Time now) const {
  const ReadinessSettings& readiness = settings_.readiness;
  const Duration pause = readiness.next_backoff(
      workload.requeue_backoff ? workload.requeue_backoff->pause : Duration{});
  workload.requeue_backoff = std::make_unique<RequeueBackoff>(RequeueBackoff{
      {Blocker::Kind::Held, "waits to be tried again, as " + workload.eviction->subject},
      pause,
      now + pause,
      pause == readiness.max_backoff});
}

}  // namespace muster::engine
