#pragma once

#include <vector>

#include "engine/autoscaling/scale_up.h"
#include "engine/autoscaling/template_nodes.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// What it would take to run some equal workloads on one TemplateGroup.
struct ExpansionOption {
  TemplateGroup* templates = nullptr;
  int nodes_for_one = 0;
  int nodes_for_all = 0;

  size_t flavor = 0;  // the position of the first of the queue's flavors that the nodes match
  bool is_too_small = false;  // the group cannot hold even one of the workloads
  double cost = 0;
  // Unused accelerators; then the unused fractions of CPU and memory.
  std::pair<Amount, double> waste = {};

  ExpanderReason reason_over(const ExpansionOption& other) const;
};

// The groups that could take some of the workload's pods, best first: booting nodes before new
// ones, and then by `ExpanderReason`. `workloads` is the number of equal workloads that are
// pending. Without `with_scale_ups`, only booting nodes are listed.
std::vector<ExpansionOption> list_expansion_options(const SchedulingContext& context,
                                                    TemplateNodes& template_nodes,
                                                    const WorkloadInfo& workload, int64_t workloads,
                                                    bool with_scale_ups);

}  // namespace muster::engine
