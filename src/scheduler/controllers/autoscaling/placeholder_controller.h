#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "scheduler/cache/dry_run_cache.h"
#include "scheduler/controllers/autoscaling/autoscaling_context.h"
#include "scheduler/controllers/autoscaling/placeholder_set.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers::autoscaling {

// Keeps one Unschedulable placeholder pod for each missing member of a workload that has quota but
// lacks nodes. Karpenter and a plain Cluster Autoscaler add nodes only for such pods, and a
// suspended workload has none. Placeholders are never bound, and are deleted when their workload
// starts or stops waiting.
class PlaceholderController final : public Controller {
 public:
  // `dry_runs` is told what admission is seen to add to placeholders.
  PlaceholderController(const AutoscalingContext& context, cache::DryRunCache& dry_runs)
      : context_(context), dry_runs_(dry_runs) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() && creations_.empty() ? sync_timer_.next_deadline() : kAtOnce;
  }

 private:
  static constexpr Duration kMinSyncInterval{250};
  static constexpr Duration kExpectationTimeout = std::chrono::seconds(10);

  // The placeholders that one workload needs. They are worked out again only after a change.
  struct Demand {
    Time create_at = {};
    bool is_stale = true;
    std::vector<PodSetAssignment> assignments = {};  // the quota that `sets` were made for
    std::vector<PlaceholderSet> sets = {};
  };

  // One set of `demands_` during a sync, and which of its pods the cache shows.
  struct SetStatus {
    WorkloadId workload = WorkloadId::None;
    const PlaceholderSet* set = nullptr;
    std::vector<bool> exists = {};
  };
  using SetStatuses = std::map<std::string_view, SetStatus>;  // by key prefix

  struct Creation {
    WorkloadId workload = WorkloadId::None;
    const PlaceholderSet* set = nullptr;  // valid until the next sync
    size_t index = 0;
  };

  void sync(Time now);
  void update_demands(Time now);
  bool lacks_nodes(WorkloadId id) const;
  void sync_existing_pods(SetStatuses& statuses);
  void queue_creations(const SetStatuses& statuses, Time now);
  void learn_from_admission(const PlaceholderSet& set, const dialects::PlaceholderPod& pod);
  bool try_expect(const dialects::ObjectMeta& pod, Time now);

  AutoscalingContext context_;
  cache::DryRunCache& dry_runs_;
  SyncTimer sync_timer_{kMinSyncInterval};
  std::map<WorkloadId, Demand> demands_;
  std::deque<Write> writes_;  // to pods that exist
  std::deque<Creation> creations_;
  // By a pod's key and version, so a pod that somebody keeps deleting is recreated only slowly.
  Expectations<std::pair<std::string, std::string>> expectations_{kExpectationTimeout};
  uint64_t queues_revision_ = 0;
  bool has_scale_up_plan_ = false;
  bool has_seen_added_tolerations_ = false;
};

}  // namespace muster::controllers::autoscaling
