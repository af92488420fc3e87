#pragma once

#include <map>
#include <span>

#include "scheduler/controllers/autoscaling/autoscaling_context.h"

namespace muster::controllers::autoscaling {

// Decides, for one instant, whether the pods of a node may be evicted to remove the node.
class Drainability {
 public:
  Drainability(const AutoscalingContext& context, Time now) : context_(context), now_(now) {}

  bool allows(engine::NodeId node, std::span<const engine::PodToMove> pods);

  // When a node that was refused may become drainable merely because time passes. Checkpoints recur
  // for as long as their workloads run.
  Time next_protection_expiry() const { return next_protection_expiry_; }
  Time next_checkpoint() const { return next_checkpoint_; }

 private:
  bool has_protected_pod(engine::NodeId node);
  bool may_evict(const engine::PodToMove& pod_to_move) const;
  bool is_worth_draining(std::span<const engine::PodToMove> pods);
  Duration time_to_run(const cache::PodRecord& record) const;
  Timing timing_of(const cache::PodRecord& record);

  const AutoscalingContext& context_;
  Time now_;
  std::map<WorkloadId, Timing> timings_;  // of other schedulers' workloads
  Time next_protection_expiry_ = kNever;
  Time next_checkpoint_ = kNever;
};

}  // namespace muster::controllers::autoscaling
