#include "engine/admission/admission_planner.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/cleanup/cleanup.h>

namespace muster::engine {
namespace {

QueueId queue_of(const WorkloadInfo& workload, const QuotaForest& quotas) {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (!binding) return kNone;
  return quotas.find(workload.admission ? workload.admission->queue : binding->queue);
}

bool is_absent(const Member& member) { return member.late && member.pod == PodId::None; }

void drop_absent(Group& group) {
  std::erase_if(group.members, is_absent);
  for (Group& child : group.children) drop_absent(child);
}

}  // namespace

AdmissionPlanner::AdmissionPlanner(const SchedulingContext& context, const WorkloadInfo& workload,
                                   const PlanningWindow& window, Refusal* why)
    : context_(context),
      workload_(workload),
      request_{workload, queue_of(workload, context.quota_tracker.quotas()), window, why} {}

PlanResult AdmissionPlanner::plan() {
  // An exception leaves this set, so that the crash handler can name the workload.
  const WorkloadId outer = std::exchange(context_.current_workload, workload_.id);
  if (!workload_.spec.queue_binding) {
    result_.plan = plan_without_queue();
  } else {
    result_.plan = workload_.admission ? plan_admitted() : plan_admission();
  }
  if (!result_.plan && workload_.has_started() && !request_.why)
    result_.plan = plan_arrived_members();
  if (result_.plan) result_.plan->start = request_.window.start;
  result_.lacks_only_capacity &= !result_.blocked_by_reservation && !workload_.spec.is_remote();
  context_.current_workload = outer;
  return std::move(result_);
}

PlanResult AdmissionPlanner::plan_at(QuotaMode quota_mode) {
  request_.goal = PlanRequest::Goal::StartLater;
  request_.quota_mode = quota_mode;
  return plan();
}

PlanResult AdmissionPlanner::plan_with_moves() {
  request_.goal = PlanRequest::Goal::Defragment;
  return plan();
}

std::optional<AdmissionPlan> AdmissionPlanner::plan_quota_only() {
  if (!workload_.needs_admission()) return AdmissionPlan{};
  if (request_.queue == kNone) return std::nullopt;
  std::optional<AdmissionPlan> whole = flavors_.assign_quota_only(workload_.spec);
  const std::optional<int>& min_pods = workload_.spec.queue_binding->min_pods;
  if (whole || !min_pods) return whole;
  return plan_most_members(
      *min_pods, [&](std::unique_ptr<Workload> part) { return flavors_.assign_quota_only(*part); });
}

std::optional<AdmissionPlan> AdmissionPlanner::plan_without_queue() {
  result_.had_quota = true;
  AdmissionPlan draft;
  if (nodes_.place_around_reservations(draft, request_.why)) return draft;
  if (!nodes_.should_preempt({})) return std::nullopt;
  if (!workload_.spec.root.minimum) return nodes_.preempt(std::move(draft));
  return plan_most_members(
      1, [&](std::unique_ptr<Workload> part) { return nodes_.preempt({.spec = std::move(part)}); });
}

std::optional<AdmissionPlan> AdmissionPlanner::plan_admission() {
  const QueueBinding& binding = *workload_.spec.queue_binding;
  if (request_.why) request_.why->queue = binding.queue;
  // Work that has begun stays in the scheduling queue when its queue is deleted.
  if (request_.queue == kNone) {
    if (request_.why) request_.why->blocker = workload_.spec.blocker;
    return std::nullopt;
  }
  // The options that the equivalence class has cached are for the fewest members allowed.
  const std::optional<QueueHandle>& handle = workload_.queue_handle;
  if (handle && handle->equivalence_class().flavor_options && !binding.min_pods)
    return flavors_.assign(workload_.spec, *handle->equivalence_class().flavor_options);

  std::optional<AdmissionPlan> whole = flavors_.assign(workload_.spec);
  if (whole || !binding.min_pods || request_.why || request_.goal == PlanRequest::Goal::Defragment)
    return whole;
  return plan_most_members(*binding.min_pods,
                           [&](std::unique_ptr<Workload> part) { return flavors_.assign(*part); });
}

// An admitted workload keeps its flavors, and needs only nodes for the members that have none.
std::optional<AdmissionPlan> AdmissionPlanner::plan_admitted() {
  AdmissionPlan draft{.spec = flavored_spec()};
  draft.preemption.placement = nodes_.place(*draft.spec, request_.why);
  if (!draft.preemption.placement.assignments.empty()) return draft;
  return plan_repair(std::move(draft));
}

// A repair may preempt as a first start would, so the quota counts as requested and not as held.
std::optional<AdmissionPlan> AdmissionPlanner::plan_repair(AdmissionPlan draft) {
  const QuotaUsage* usage = workload_.quota_usage.get();
  if (request_.queue == kNone || !usage || !usage->is_after_preemption) return std::nullopt;
  QuotaForest& quotas = context_.quota_tracker.quotas();
  const Charges& held = usage->charges;
  quotas.charge(held, UsageView::AfterPreemption, -1);
  const absl::Cleanup restore = [&] { quotas.charge(held, UsageView::AfterPreemption, 1); };
  if (!nodes_.should_preempt(held)) return std::nullopt;
  draft.charges = held;
  std::optional<AdmissionPlan> found = nodes_.preempt(std::move(draft));
  if (found) found->charges.clear();
  return found;
}

// Late members whose pods exist must not wait for nodes for those whose pods do not.
std::optional<AdmissionPlan> AdmissionPlanner::plan_arrived_members() {
  bool has_absent = false;
  bool has_arrived = false;
  workload_.spec.root.for_each_member([&](const Member& member) {
    if (context_.workloads.node_of(workload_, member) == kNone)
      (is_absent(member) ? has_absent : has_arrived) = true;
  });
  if (!has_absent || !has_arrived) return std::nullopt;
  AdmissionPlan draft{.spec = flavored_spec()};
  drop_absent(draft.spec->root);
  draft.preemption.placement = nodes_.place(*draft.spec, nullptr);
  if (draft.preemption.placement.assignments.empty()) return std::nullopt;
  return draft;
}

// Partial admission: finds the most members that have a plan, by bisection over whole slices. Only
// a workload of one pod set has a minimum.
std::optional<AdmissionPlan> AdmissionPlanner::plan_most_members(int min_pods,
                                                                 PlanPart plan_part) const {
  const Group& whole = workload_.spec.root;
  const auto is_unplaced = [&](const Member& member) {
    return context_.workloads.node_of(workload_, member) == kNone;
  };
  const std::vector<SliceRequest>& slices = whole.topology_request.slices;
  const int step = slices.empty() ? 1 : slices[0].size;
  int low = (min_pods + step - 1) / step;
  int high = static_cast<int>(std::ranges::count_if(whole.members, is_unplaced)) / step;
  std::optional<AdmissionPlan> best;
  while (low <= high) {
    const int middle = low + (high - low + 1) / 2;
    auto part = std::make_unique<Workload>(workload_.spec);
    part->root.minimum.reset();
    std::erase_if(part->root.members, [&, kept = middle * step](const Member& member) mutable {
      return is_unplaced(member) && kept-- <= 0;
    });
    if (std::optional<AdmissionPlan> found = plan_part(std::move(part))) {
      best = std::move(found);
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

std::unique_ptr<Workload> AdmissionPlanner::flavored_spec() const {
  if (!workload_.admission) return std::make_unique<Workload>(workload_.spec);
  return std::make_unique<Workload>(context_.flavor_injector.apply(
      workload_.spec, *workload_.admission, context_.quota_tracker.quotas()));
}

}  // namespace muster::engine
