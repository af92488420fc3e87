#pragma once

#include <map>
#include <span>

#include "control/scaling/group_watch.h"

namespace muster::control::scaling {

// Says, at one moment, whether the pods of a node may be evicted so that the node can go.
class Drainability {
 public:
  Drainability(const Context& context, Time now) : context_(context), now_(now) {}

  bool allows(engine::NodeId node, std::span<const engine::Evictee> pods);

  // When a node that was refused may be allowed by the mere passing of time. Checkpoints recur for
  // as long as their work runs.
  Time next_lapse() const { return next_lapse_; }
  Time next_checkpoint() const { return next_checkpoint_; }

 private:
  bool has_undisturbed_pod(engine::NodeId node);
  bool may_evict(const engine::Evictee& evictee) const;
  bool spares_work(std::span<const engine::Evictee> pods);
  Duration time_to_run(const assembly::PodRecord& record) const;
  Timing timing_of(const assembly::PodRecord& record);

  const Context& context_;
  Time now_;
  std::map<WorkloadId, Timing> timings_;  // of other schedulers' work
  Time next_lapse_ = kNever;
  Time next_checkpoint_ = kNever;
};

}  // namespace muster::control::scaling
