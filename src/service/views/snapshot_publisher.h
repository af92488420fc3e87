#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "scheduler/loop/scheduler.h"
#include "service/views/status_snapshot.h"

namespace muster::views {

// Runs a function on the scheduling loop between two turns, and returns when it has run. Throws
// std::runtime_error if this replica is not the leader, or the loop is busy.
using RunOnLoop = std::function<void(const std::function<void(loop::Scheduler&, Time)>&)>;

// Publishes immutable snapshots of the scheduler's status. A snapshot is built on demand, in slices
// of a few milliseconds so that scheduling continues meanwhile. The publisher also samples the
// cluster's totals for the dashboard's history chart. Safe to call on any thread.
class SnapshotPublisher {
 public:
  explicit SnapshotPublisher(RunOnLoop run_on_loop);

  // Builds a snapshot unless the last one is recent enough. Throws as `RunOnLoop` does.
  std::shared_ptr<const StatusSnapshot> latest();
  // The samples of the totals, oldest first.
  boost::json::array history() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Sample {
    Time time;
    Amount gpus = 0;
    Amount free_gpus = 0;
    size_t pending = 0;
  };

  StatusSnapshot build() const;
  std::shared_ptr<const StatusSnapshot> published_within(Duration age) const;
  void sample_until_stopped(const std::stop_token& stop);
  void add_sample();

  RunOnLoop run_on_loop_;
  std::mutex build_mutex_;
  mutable std::mutex mutex_;  // guards the three members below
  std::shared_ptr<const StatusSnapshot> snapshot_;
  Clock::time_point published_;
  std::vector<Sample> samples_;
  std::jthread sampler_;
};

}  // namespace muster::views
