#pragma once

#include <deque>
#include <map>
#include <string>

#include "scheduler/controllers/controller.h"

namespace muster::controllers {

// Writes the status of every queue and cohort, when it has changed and at most once a second.
class QueueStatusController final : public Controller {
 public:
  QueueStatusController(engine::Engine& engine, const cache::Cache& cache, const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? due_ : kAtOnce; }

 private:
  using Statuses = std::map<std::string, dialects::QueueStatus>;

  void review(Time now);
  size_t count_workloads(Statuses& cluster_queues, Statuses& local_queues) const;
  dialects::QueueStatus blank_for(const std::string& cluster_queue) const;
  std::optional<int64_t> weighted_share(const std::string& queue) const;
  void add_past_usage(const dialects::LocalQueue& queue, dialects::QueueStatus& status, Time now);
  template <typename Object>
  void offer(const Object& queue, dialects::SetQueueStatus::Kind kind,
             const dialects::InactiveReason* inactive_reason, dialects::QueueStatus status,
             Time now);
  void offer(const dialects::ObjectMeta& object, dialects::SetQueueStatus::Kind kind,
             dialects::QueueStatus status);

  engine::Engine& engine_;
  const cache::Cache& cache_;
  const Settings& settings_;
  Statuses written_;  // by uid
  Statuses before_;   // the same, during a review
  std::deque<dialects::SetQueueStatus> writes_;
  uint64_t revision_ = 0;
  Duration interval_ = {};
  Time due_ = kNever;
};

}  // namespace muster::controllers
