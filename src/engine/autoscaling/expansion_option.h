#pragma once

#include <vector>

#include "engine/autoscaling/scale_up.h"
#include "engine/autoscaling/template_nodes.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// What one lot would do for some equal workloads.
struct ExpansionOption {
  TemplateGroup* templates = nullptr;
  int nodes_for_one = 0;
  int nodes_for_all = 0;

  size_t flavor = 0;          // the first of their queue's that its nodes have
  bool is_too_small = false;  // for even one of them
  double cost = 0;
  std::pair<Amount, double> waste = {};  // accelerators; then parts of a node's CPU and memory

  ExpanderReason reason_over(const ExpansionOption& other) const;
};

// The lots that could take some of the work's pods, the best first: what is booting before what is
// for sale, and then by `ExpanderReason`. `workloads` like it are waiting.
std::vector<ExpansionOption> list_expansion_options(const SchedulingContext& context,
                                                    TemplateNodes& template_nodes,
                                                    const WorkloadInfo& workload,
                                                    int64_t workloads);

}  // namespace muster::engine
