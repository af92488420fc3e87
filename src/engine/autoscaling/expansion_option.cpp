#include "engine/autoscaling/expansion_option.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace muster::engine {
namespace {

using Wanted = std::vector<std::pair<const PodShape*, int64_t>>;

auto sort_key(const ExpansionOption& option) {
  const NodeGroup& group = *option.templates->group;
  return std::tie(option.flavor, group.capacity_type, option.is_too_small, option.cost,
                  option.waste, group.name);
}

Wanted unplaced_shapes(const WorkloadStore& workloads, const WorkloadInfo& workload) {
  Wanted wanted;
  workload.spec.root.for_each_member([&](const Member& member) {
    if (workloads.node_of(workload, member) != kNone) return;
    const PodShape* shape = member.profile->shape.get();
    if (wanted.empty() || wanted.back().first != shape) wanted.emplace_back(shape, 0);
    ++wanted.back().second;
  });
  return wanted;
}

// The flavors that the workload could take, each with its position in its pod set's order of
// preference.
std::vector<std::pair<size_t, const Flavor*>> flavors_for(const WorkloadInfo& workload,
                                                          const QuotaForest& quotas) {
  std::vector<std::pair<size_t, const Flavor*>> flavors;
  if (workload.admission) {
    for (const PodSetAssignment& pod_set_assignment : workload.admission->pod_sets) {
      for (const auto& [resource, name] : pod_set_assignment.flavors) {
        if (const Flavor* flavor = quotas.flavor(name)) flavors.emplace_back(0, flavor);
      }
    }
  } else if (workload.queue_handle && workload.queue_handle->equivalence_class().flavor_options) {
    for (const FlavorOptions::Need& need :
         workload.queue_handle->equivalence_class().flavor_options->needs) {
      for (const FlavorOptions::Option& option : need.options)
        flavors.emplace_back(&option - need.options.data(), option.flavor);
    }
  }
  return flavors;
}

// A quick filter; the placer decides in the end. If a NodeVerdicts rules out the group's newest
// node while that is idle, it would rule out the next node too.
bool may_go_to(const Ledger& ledger, const NodeGroup& group, const NodeRules& rules) {
  if (const NodeId newest = ledger.find_node(group.newest_node);
      newest != kNone && ledger.veto_reason(rules, newest)) {
    const auto is_permanent = [&](SlotId slot) { return ledger.slot(slot).permanent; };
    if (std::ranges::all_of(ledger.slots_on(newest), is_permanent)) return false;
  }
  return NodeFit::eligible(rules, group.template_node);
}

bool may_go_with(const std::vector<Toleration>& tolerations, const Ledger& ledger,
                 const NodeGroup& group, const NodeRules& rules) {
  if (tolerations.empty()) return may_go_to(ledger, group, rules);
  NodeRules flavored = rules;
  std::ranges::copy(tolerations, std::back_inserter(flavored.tolerations));
  return may_go_to(ledger, group, flavored);
}

// The CPU and the memory that one workload requests.
constexpr std::array kHostResources = {kCpu, kMemory};
using HostRequests = std::array<double, kHostResources.size()>;

void estimate_cost(ExpansionOption& option, double nodes_for_one, const HostRequests& requests,
                   const AcceleratorCount& accelerators, int64_t workloads) {
  const NodeGroup& group = *option.templates->group;
  const auto whole = [](double nodes) {
    return static_cast<int>(std::min<double>(std::ceil(nodes - 1e-9), kMaxWorkloadPods));
  };
  option.nodes_for_one = whole(nodes_for_one);
  option.nodes_for_all = whole(nodes_for_one * static_cast<double>(workloads));
  option.is_too_small = option.templates->size - option.templates->taken < option.nodes_for_one;
  option.cost =
      group.price ? *group.price * option.nodes_for_all : std::numeric_limits<double>::infinity();
  option.waste.first =
      std::max<Amount>(0, group.template_node.accelerators() * option.nodes_for_all -
                              accelerators.thousandths() * workloads / kWholeCard);
  for (size_t index = 0; index < requests.size(); ++index) {
    const double offered =
        option.nodes_for_all *
        static_cast<double>(group.template_node.allocatable[kHostResources[index]]);
    if (offered > 0)
      option.waste.second += 1 - requests[index] * static_cast<double>(workloads) / offered;
  }
}

}  // namespace

ExpanderReason ExpansionOption::reason_over(const ExpansionOption& other) const {
  if (flavor != other.flavor) return ExpanderReason::Flavor;
  if (templates->group->capacity_type != other.templates->group->capacity_type)
    return ExpanderReason::CapacityType;
  if (is_too_small != other.is_too_small) return ExpanderReason::Size;
  if (cost != other.cost) return ExpanderReason::Price;
  return waste != other.waste ? ExpanderReason::Waste : ExpanderReason::Name;
}

std::vector<ExpansionOption> list_expansion_options(const SchedulingContext& context,
                                                    TemplateNodes& template_nodes,
                                                    const WorkloadInfo& workload, int64_t workloads,
                                                    bool with_scale_ups) {
  const Wanted wanted = unplaced_shapes(context.workloads, workload);
  const auto flavors = flavors_for(workload, context.quota_tracker.quotas());
  const size_t without_flavor = flavors.empty() ? 0 : SIZE_MAX;
  std::vector<ExpansionOption> options;
  for (TemplateGroup& templates : template_nodes.groups()) {
    if (templates.is_scale_up && !with_scale_ups) continue;
    ExpansionOption option{.templates = &templates, .flavor = without_flavor};
    std::vector<Toleration> tolerations;
    for (const auto& [place, flavor] : flavors) {
      if (!std::ranges::includes(templates.group->template_node.labels, flavor->node_labels))
        continue;
      option.flavor = std::min(option.flavor, place);
      std::ranges::copy(flavor->tolerations, std::back_inserter(tolerations));
    }
    double nodes = 0;
    HostRequests requests = {};
    AcceleratorCount accelerators;
    for (const auto& [shape, pods] : wanted) {
      if (!may_go_with(tolerations, context.ledger, *templates.group, shape->node_rules)) continue;
      const int32_t copies = template_nodes.copies(*templates.group, *shape);
      if (copies == 0) continue;
      nodes += static_cast<double>(pods) / copies;
      for (size_t index = 0; index < requests.size(); ++index)
        requests[index] +=
            static_cast<double>(pods) * static_cast<double>(shape->requests[kHostResources[index]]);
      accelerators.add(*shape, pods);
    }
    if (nodes == 0) continue;
    estimate_cost(option, nodes, requests, accelerators, workloads);
    options.push_back(option);
  }
  std::ranges::stable_sort(options, [](const ExpansionOption& left, const ExpansionOption& right) {
    if (left.templates->is_scale_up != right.templates->is_scale_up)
      return right.templates->is_scale_up;
    return sort_key(left) < sort_key(right);
  });
  return options;
}

}  // namespace muster::engine
