#include "engine/autoscaling/node_estimator.h"

#include <algorithm>
#include <ranges>

namespace muster::engine {
namespace {

int max_nodes_from(const TemplateGroup& templates, const ClusterHeadroom& headroom) {
  int64_t most = templates.size - templates.taken;
  if (templates.is_scale_up) {
    const Amount gpus = templates.group->template_node.accelerators();
    most = std::min({most, headroom.nodes, gpus > 0 ? headroom.gpus / gpus : most});
  }
  return static_cast<int>(std::max<int64_t>(0, most));
}

bool is_over(const ClusterHeadroom& headroom, std::span<const ExpansionOption> options) {
  ClusterHeadroom sum;
  for (const ExpansionOption& option : options) {
    const int nodes = option.templates->is_scale_up ? option.templates->on_trial() : 0;
    sum.nodes += nodes;
    sum.gpus += nodes * option.templates->group->template_node.accelerators();
  }
  return sum.nodes > std::max<int64_t>(0, headroom.nodes) ||
         sum.gpus > std::max<Amount>(0, headroom.gpus);
}

}  // namespace

NodeEstimator::NodeEstimator(const SchedulingContext& context, TemplateNodes& template_nodes,
                             const WorkloadInfo& workload, const PlanningWindow& window)
    : context_(context), templates_(template_nodes), workload_(workload), window_(window) {
  workload.spec.root.for_each_member([&](const Member& member) {
    unplaced_ += static_cast<int>(context.workloads.node_of(workload, member) == kNone);
  });
}

std::optional<AdmissionPlan> NodeEstimator::try_as_is() {
  PlanResult result = AdmissionPlanner(context_, workload_, window_).plan_at(QuotaMode::Free);
  steps_ += result.steps;
  has_quota_ = result.had_quota || workload_.admission;
  return std::move(result.plan);
}

// Opens nodes from each option, best first, until the workload fits. Then trims the options, worst
// first.
std::optional<AdmissionPlan> NodeEstimator::try_options(std::span<const ExpansionOption> options,
                                                        const ClusterHeadroom& headroom,
                                                        const std::optional<AdmissionPlan>& base) {
  std::optional<AdmissionPlan> plan;
  size_t tried = 0;
  for (; tried < options.size() && !is_whole(plan); ++tried) {
    const ExpansionOption& option = options[tried];
    const int most = std::min(unplaced_, max_nodes_from(*option.templates, headroom));
    // Inter-pod terms and slices may keep pods from sharing a node, so the estimate may be too low.
    for (const int nodes : {std::min(option.nodes_for_one, most), most}) {
      if (nodes == option.templates->on_trial() || is_whole(plan)) continue;
      templates_.try_with(*option.templates, nodes,
                          std::max(0, option.nodes_for_all - option.templates->taken - nodes));
      plan = try_as_is();
    }
  }
  options = options.first(tried);
  if (pods_in(plan) > pods_in(base)) {
    for (const ExpansionOption& option : options | std::views::reverse)
      trim(*option.templates, plan);
    if (!is_over(headroom, options)) return plan;
  }
  for (const ExpansionOption& option : options) templates_.try_with(*option.templates, 0);
  return std::nullopt;
}

// A binary search for the fewest nodes. Usually either none can be spared or all can, so those
// cases come first.
void NodeEstimator::trim(TemplateGroup& templates, std::optional<AdmissionPlan>& plan) {
  const int pods = pods_in(plan);
  const auto is_of_group = [&](const Assignment& one) {
    return context_.ledger.is_hypothetical(one.node) &&
           &templates_.group_of(one.node) == &templates;
  };
  if (std::ranges::none_of(plan->preemption.placement.assignments, is_of_group))
    return templates_.try_with(templates, 0);
  int too_few = -1;
  int enough = templates.on_trial();
  for (int nodes = enough - 1; nodes > too_few; nodes = (too_few + enough) / 2) {
    templates_.try_with(templates, nodes);
    std::optional<AdmissionPlan> leaner = try_as_is();
    const bool fits = pods_in(leaner) >= pods;
    if (fits) plan = std::move(leaner);
    (fits ? enough : too_few) = nodes;
    if (enough == 0) break;
  }
  templates_.try_with(templates, enough);
}

}  // namespace muster::engine
