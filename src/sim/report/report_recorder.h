#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "scheduler/loop/scheduler.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/kubelets.h"
#include "sim/network.h"
#include "sim/report/report.h"
#include "sim/report/reported_pods.h"
#include "sim/run_clock.h"

namespace muster::sim {

// Follows each workload of a simulated cluster from its submission to its end, and builds the
// report. Since it knows when a gang is whole, it also drives each workload's RunClock.
class ReportRecorder {
 public:
  struct Network {
    std::optional<Topology> topology = {};  // the true one, if the scheduler is shown another
    std::optional<NetworkModel> model = {};
  };

  ReportRecorder(loop::Scheduler& scheduler, const FakeApiServer& server, FakeKubelets& kubelets,
                 Network network);

  void on_changes(const cache::CacheChanges& changes);
  // Call it before the write is applied. A write may say why a workload is about to fail.
  void on_write(const controllers::Write& write);
  // Adds an event at the current time.
  void record_event(Report::Event event);

  size_t ended_workloads() const { return ended_; }
  // Call it once, after a decision.
  Report finish(Time end);

 private:
  // One row of the report, and what is needed to keep it up to date.
  struct RowHistory {
    RunClock clock;
    Report::Workload row = {};
    WorkloadId id = WorkloadId::None;  // None if it turned out to belong in another row
    std::string uid = {};              // empty for a group, which lasts as long as its pods
    ReportedPods pods = {};
    Report::Usage in_use = {};
    std::string failure = {};  // the reason to give if it fails
    bool has_owner = false;
    bool is_interrupted = true;      // it has not started since its submission, or its last loss
    bool has_evicted_child = false;  // since the last update
  };

  void on_workload_changed(WorkloadId id);
  void on_increment_changed(const cache::WorkloadEntry& increment);
  RowHistory& history_of(const cache::WorkloadEntry& entry, bool has_ended);
  void begin_history(RowHistory& history, const cache::WorkloadEntry& entry, std::string uid);

  void update(const cache::WorkloadEntry& entry);
  bool update_losses(RowHistory& history, const cache::WorkloadEntry& entry, bool has_ended);
  void update_dispatched(RowHistory& history, const cache::WorkloadEntry& entry);
  void update_run(RowHistory& history, const cache::WorkloadEntry& entry, RunClock::Pods child_pods,
                  bool has_lost_pods);

  void record_start(RowHistory& history, const cache::WorkloadEntry& entry, RunClock::Pods running);
  void record_loss(RowHistory& history, bool of_gang);
  void record_eviction(RowHistory& history);
  void record_end(RowHistory& history, status::WorkloadState state, std::string reason);
  void record_usage(RowHistory& history) const;
  void add_usage(RowHistory& history, const cache::PodRecord& pod) const;
  Report::Workload finish_row(RowHistory& history, Time end);

  Duration elapsed() const { return server_.now() - start_; }
  const Topology& topology() const;

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const FakeApiServer& server_;
  FakeKubelets& kubelets_;
  Network network_;
  Time start_;
  size_t ended_ = 0;

  std::vector<RowHistory> histories_;  // in order of submission
  absl::flat_hash_map<cache::WorkloadKey, size_t> by_key_;
  absl::flat_hash_map<WorkloadId, size_t> by_id_;
  std::vector<Report::Event> events_;
};

}  // namespace muster::sim
