#include "engine/explain/suggestions.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <absl/functional/function_ref.h>

#include "engine/admission/admission_planner.h"

namespace muster::engine {
namespace {

using WouldStart = absl::FunctionRef<bool(const Workload&)>;

template <typename Visit>
void for_each_group(Group& group, const Visit& visit) {
  visit(group);
  for (Group& child : group.children) for_each_group(child, visit);
}

Group& largest_pod_set(Workload& spec) {
  Group* largest = &spec.root;
  for_each_group(spec.root, [&](Group& group) {
    if (group.members.size() > largest->members.size()) largest = &group;
  });
  return *largest;
}

// Shrinks the largest pod set, by whole slices.
std::optional<Suggestion> with_fewer_pods(Workload spec, WouldStart starts) {
  const Group& pod_set = largest_pod_set(spec);
  const std::vector<SliceRequest>& slices = pod_set.topology_request.slices;
  const size_t step = slices.empty() ? 1 : slices[0].size;
  std::optional<Suggestion> best;
  for (size_t low = 1, high = (pod_set.members.size() - 1) / step; low <= high;) {
    const size_t middle = (low + high + 1) / 2;
    Workload part = spec;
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

// Widens the first required topology level one step at a time, and at last drops it.
std::optional<Suggestion> with_wider_level(Workload spec, const TopologyForest& topologies,
                                           WouldStart starts) {
  std::vector<TopologyRequest*> required;
  for_each_group(spec.root, [&](Group& group) {
    if (group.topology_request.kind == TopologyRequest::Kind::Required)
      required.push_back(&group.topology_request);
  });
  if (required.empty()) return std::nullopt;
  const std::string former = required[0]->level;
  std::erase_if(required, [&](const TopologyRequest* request) { return request->level != former; });
  for (const Topology& topology : topologies.topologies()) {
    auto level = std::ranges::find(topology.levels, former);
    while (level != topology.levels.end() && level != topology.levels.begin()) {
      --level;
      for (TopologyRequest* request : required) request->level = *level;
      if (starts(spec)) return Suggestion{Suggestion::Kind::WiderLevel, 0, former, *level};
    }
  }
  for (TopologyRequest* request : required) *request = {.slices = request->slices};
  if (!starts(spec)) return std::nullopt;
  return Suggestion{Suggestion::Kind::WiderLevel, 0, former};
}

// Finds the longest time limit with which the workload ends before some reservation is due.
std::optional<Suggestion> with_time_limit(Workload spec, const PlanningWindow& window,
                                          WouldStart starts) {
  std::optional<Suggestion> best;
  for (const Reservation& reservation : window.ahead) {
    const auto limit = std::chrono::floor<std::chrono::minutes>(reservation.start - window.start -
                                                                spec.timing.grace_period);
    spec.timing.limit = limit;
    if (limit.count() > (best ? best->amount : 0) && starts(spec))
      best = {.kind = Suggestion::Kind::TimeLimit, .amount = limit.count()};
  }
  return best;
}

// At the highest priority the workload finds its cheapest victims, and it need only outrank those.
std::optional<Suggestion> with_priority(const SchedulingContext& context,
                                        const WorkloadInfo& workload,
                                        const PlanningWindow& window) {
  WorkloadInfo trial{workload.spec, workload.id};
  const bool is_queued = static_cast<bool>(workload.spec.queue_binding);
  const auto victims_at = [&](int32_t priority) {
    trial.spec.priority = priority;
    if (!is_queued) trial.spec.pod_priority = priority;
    const std::optional<AdmissionPlan> plan = AdmissionPlanner(context, trial, window).plan().plan;
    return plan ? plan->preemption.victims : decltype(Preemption::victims){};
  };
  int32_t highest = workload.spec.priority;
  for (const auto& [id, cause] : victims_at(INT32_MAX)) {
    const Workload& victim = context.workloads.find(id)->spec;
    highest = std::max(highest, is_queued ? victim.priority : victim.pod_priority);
  }
  if (highest == INT32_MAX || !victims_at(workload.spec.priority).empty()) return std::nullopt;
  const size_t victims = victims_at(highest + 1).size();
  if (victims == 0) return std::nullopt;
  return Suggestion{.kind = Suggestion::Kind::Priority, .amount = highest + 1, .victims = victims};
}

}  // namespace

std::vector<Suggestion> suggest_changes(const SchedulingContext& context,
                                        const TopologyForest& topologies,
                                        const WorkloadInfo& workload,
                                        const PlanningWindow& window) {
  const auto starts = [&](const Workload& variant) {
    const WorkloadInfo trial{variant, workload.id};
    return AdmissionPlanner(context, trial, window).plan_at(QuotaMode::Free).plan.has_value();
  };
  const Workload& spec = workload.spec;
  if (starts(spec)) return {};
  std::vector<Suggestion> found;
  for (const std::optional<Suggestion>& suggestion :
       {with_fewer_pods(spec, starts), with_wider_level(spec, topologies, starts),
        with_time_limit(spec, window, starts), with_priority(context, workload, window)}) {
    if (suggestion) found.push_back(*suggestion);
  }
  return found;
}

}  // namespace muster::engine
