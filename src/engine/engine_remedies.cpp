// The smallest changes to a waiting workload that would start it now.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"
#include "engine/reservations/empty_nodes_view.h"

namespace muster::engine {
namespace {

using Starts = absl::FunctionRef<bool(const Workload&)>;

template <typename Visit>
void for_each_group(Group& group, const Visit& visit) {
  visit(group);
  for (Group& child : group.children) for_each_group(child, visit);
}

Group& largest_pod_set(Workload& workload) {
  Group* largest = &workload.root;
  for_each_group(workload.root, [&](Group& group) {
    if (group.members.size() > largest->members.size()) largest = &group;
  });
  return *largest;
}

// Its largest pod set shrinks, by whole slices.
std::optional<Suggestion> with_fewer_pods(Workload whole, Starts starts) {
  const Group& pod_set = largest_pod_set(whole);
  const size_t step =
      pod_set.topology_request.slices.empty() ? 1 : pod_set.topology_request.slices[0].size;
  std::optional<Suggestion> best;
  for (size_t low = 1, high = (pod_set.members.size() - 1) / step; low <= high;) {
    const size_t middle = (low + high + 1) / 2;
    Workload part = whole;
    largest_pod_set(part).members.resize(middle * step);
    if (starts(part)) {
      best = {.kind = Suggestion::Kind::FewerPods, .amount = part.root.size()};
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

std::optional<Suggestion> with_wider_level(Workload whole, const TopologyForest& forest,
                                           Starts starts) {
  std::vector<TopologyRequest*> required;
  for_each_group(whole.root, [&](Group& group) {
    if (group.topology_request.kind == TopologyRequest::Kind::Required)
      required.push_back(&group.topology_request);
  });
  if (required.empty()) return std::nullopt;
  const std::string former = required[0]->level;
  std::erase_if(required, [&](const TopologyRequest* wish) { return wish->level != former; });
  for (const Topology& topology : forest.topologies()) {
    auto level = std::ranges::find(topology.levels, former);
    while (level != topology.levels.end() && level != topology.levels.begin()) {
      --level;
      for (TopologyRequest* wish : required) wish->level = *level;
      if (starts(whole)) return Suggestion{Suggestion::Kind::WiderLevel, 0, former, *level};
    }
  }
  for (TopologyRequest* wish : required) *wish = {.slices = wish->slices};
  return starts(whole) ? std::optional(Suggestion{Suggestion::Kind::WiderLevel, 0, former})
                       : std::nullopt;
}

// The longest limit with which it is gone before some reservation is due.
std::optional<Suggestion> with_time_limit(Workload whole, const PlanningWindow& planning_window,
                                          Starts starts) {
  std::optional<Suggestion> best;
  for (const Reservation& reservation : planning_window.ahead) {
    const auto limit = std::chrono::floor<std::chrono::minutes>(
        reservation.start - planning_window.start - whole.timing.grace_period);
    whole.timing.limit = limit;
    if (limit.count() > (best ? best->amount : 0) && starts(whole))
      best = {.kind = Suggestion::Kind::TimeLimit, .amount = limit.count()};
  }
  return best;
}

}  // namespace

std::vector<Suggestion> Engine::suggestions(WorkloadId id, Time now) {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  if (!workload || !workload->queue_handle || !workload->queue_handle->position.entry.is_new ||
      workload->started_at != kNever)
    return {};
  const PlanningWindow planning_window = parts_->reservations.window_for(id, now);
  const auto starts = [&](const Workload& variant) {
    const WorkloadInfo trial{variant, id};
    return AdmissionPlanner(parts_->scheduling_context, trial, planning_window)
        .plan_at(AdmissionPlanner::QuotaMode::Free)
        .plan.has_value();
  };
  if (SchedulingQueue::blocked_by(*workload->queue_handle) || starts(workload->spec)) return {};
  std::vector<Suggestion> found;
  for (const std::optional<Suggestion>& suggestion :
       {with_fewer_pods(workload->spec, starts),
        with_wider_level(workload->spec, parts_->forest, starts),
        with_time_limit(workload->spec, planning_window, starts),
        with_priority(*workload, planning_window)}) {
    if (suggestion) found.push_back(*suggestion);
  }
  return found;
}

std::optional<Refusal> Engine::permanent_refusal(WorkloadId id, Time now) {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  if (workload && workload->later_step_refusal) return *workload->later_step_refusal;
  return workload && workload->awaits_first_placement ? refusal_on_empty_cluster(*workload, now)
                                                      : std::nullopt;
}

std::optional<Refusal> Engine::refusal_on_empty_cluster(const WorkloadInfo& workload, Time now) {
  EmptyNodesView empty_nodes_view(ledger_);
  empty_nodes_view.clear(empty_nodes_view.nodes());
  Refusal refusal;
  if (AdmissionPlanner(parts_->scheduling_context, workload, {now}, &refusal)
          .plan_at(AdmissionPlanner::QuotaMode::Potential)
          .plan)
    return std::nullopt;
  return refusal;
}

// At the highest priority it finds its cheapest victims, and needs only to outrank those.
std::optional<Suggestion> Engine::with_priority(const WorkloadInfo& workload,
                                                const PlanningWindow& planning_window) const {
  WorkloadInfo trial{workload.spec, workload.id};
  const bool is_queued = static_cast<bool>(workload.spec.queue_binding);
  const auto victims_at = [&](int32_t priority) {
    trial.spec.priority = priority;
    if (!is_queued) trial.spec.pod_priority = priority;
    const std::optional<AdmissionPlan> plan =
        AdmissionPlanner(parts_->scheduling_context, trial, planning_window).plan().plan;
    return plan ? plan->preemption.victims : decltype(Preemption::victims){};
  };
  int32_t highest = workload.spec.priority;
  for (const auto& [id, cause] : victims_at(INT32_MAX)) {
    const Workload& victim = parts_->workloads.find(id)->spec;
    highest = std::max(highest, is_queued ? victim.priority : victim.pod_priority);
  }
  if (highest == INT32_MAX || !victims_at(workload.spec.priority).empty()) return std::nullopt;
  const size_t victims = victims_at(highest + 1).size();
  if (victims == 0) return std::nullopt;
  return Suggestion{.kind = Suggestion::Kind::Priority, .amount = highest + 1, .victims = victims};
}

}  // namespace muster::engine
