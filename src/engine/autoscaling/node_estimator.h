#pragma once

#include <optional>
#include <span>

#include "engine/admission/admission_planner.h"
#include "engine/autoscaling/expansion_option.h"

namespace muster::engine {

// How much the cluster may still grow under its limits on nodes and GPUs.
struct ClusterHeadroom {
  int64_t nodes = 0;
  Amount gpus = 0;
};

// Finds the fewest booting or new nodes, from the best expansion options, with which one workload
// could start.
class NodeEstimator {
 public:
  NodeEstimator(const SchedulingContext& context, TemplateNodes& template_nodes,
                const WorkloadInfo& workload, const PlanningWindow& window);

  // Plans with only the nodes that are open already.
  std::optional<AdmissionPlan> try_as_is();
  bool has_quota() const { return has_quota_; }
  bool is_whole(const std::optional<AdmissionPlan>& plan) const {
    return pods_in(plan) >= unplaced_;
  }

  // Returns a plan only if it places more pods than `base`. The nodes of that plan stay open, and
  // no others.
  std::optional<AdmissionPlan> try_options(std::span<const ExpansionOption> options,
                                           const ClusterHeadroom& headroom,
                                           const std::optional<AdmissionPlan>& base);
  int64_t steps() const { return steps_; }

 private:
  static int pods_in(const std::optional<AdmissionPlan>& plan) {
    return plan ? static_cast<int>(plan->preemption.placement.assignments.size()) : 0;
  }
  void trim(TemplateGroup& templates, std::optional<AdmissionPlan>& plan);

  const SchedulingContext& context_;
  TemplateNodes& templates_;
  const WorkloadInfo& workload_;
  PlanningWindow window_;
  int unplaced_ = 0;
  bool has_quota_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
