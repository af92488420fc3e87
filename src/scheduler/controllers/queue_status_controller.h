#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers {

// Writes the status of every ClusterQueue, LocalQueue, Cohort and ElasticQuota when it has changed,
// at most once a second. The usage in a status is what the engine has charged to the workloads.
class QueueStatusController final : public Controller {
 public:
  QueueStatusController(engine::Engine& engine, const cache::CacheView& cache,
                        const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? timer_.next_deadline() : kAtOnce; }

 private:
  using Statuses = std::map<std::string, dialects::QueueStatus>;

  void sync(Time now);
  size_t count_workloads(Statuses& cluster_queues, Statuses& local_queues) const;
  std::optional<int64_t> weighted_share(const std::string& queue) const;
  void add_past_usage(const dialects::LocalQueue& queue, dialects::QueueStatus& status, Time now);
  template <typename Object>
  dialects::Conditions conditions_of(const Object& queue, const dialects::InactiveReason* inactive,
                                     Time now) const;
  void write_if_changed(const dialects::ObjectMeta& object, dialects::SetQueueStatus::Kind kind,
                        dialects::QueueStatus status);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  SyncTimer timer_;
  Duration sync_delay_ = {};  // after a change; it grows with the number of workloads
  uint64_t queues_revision_ = 0;
  // A status is compared with what was last written, and not with the object, since a CRD that
  // somebody else installed may drop some of its fields.
  Statuses written_;   // by uid
  Statuses previous_;  // during a sync: `written_` as it was before
  std::deque<dialects::SetQueueStatus> writes_;
};

}  // namespace muster::controllers
