#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::autoscaling {

// Karpenter and a plain Cluster Autoscaler buy only for pods that are Unschedulable, and suspended
// work has none. This keeps one such pod for each missing member of work that has quota and lacks
// nodes. Placeholders are never bound, and go when their workload starts or stops waiting.
class PlaceholderController final : public Controller {
 public:
  explicit PlaceholderController(const AutoscalingContext& context) : context_(context) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  using Wanted = std::map<std::string, Write>;  // by the key of the pod that it creates

  void sync(Time now);
  Wanted list_wanted(Time now);
  bool lacks_nodes(WorkloadId id) const;
  void add_wanted(const engine::UnmetDemand& unmet_demand, Wanted& wanted) const;
  void send(Write write, Time now);
  void look_soon(Time now);

  AutoscalingContext context_;
  std::map<WorkloadId, Time> create_at_;  // for each workload that lacks nodes
  // The last write to each pod, by its key and its version, which is not repeated before this time.
  std::map<std::pair<std::string, std::string>, Time> sent_;
  std::deque<Write> writes_;
  bool has_scale_up_plan_ = false;
  Time looked_ = {};
  Time look_at_ = kNever;
};

}  // namespace muster::controllers::autoscaling
