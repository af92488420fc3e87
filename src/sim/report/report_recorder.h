#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "scheduler/loop/scheduler.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/kubelets.h"
#include "sim/network.h"
#include "sim/report/report.h"
#include "sim/run_progress.h"

namespace muster::sim {

// Follows each workload from its submission to its end. Since it knows when a gang is whole, it
// also tells the kubelets when that gang's run time begins.
class ReportRecorder {
 public:
  struct Network {
    std::optional<Topology> topology = {};  // the true one, if the scheduler is shown another
    std::optional<NetworkModel> model = {};
  };

  ReportRecorder(loop::Scheduler& scheduler, const FakeApiServer& cluster, FakeKubelets& kubelets,
                 Network network)
      : scheduler_(scheduler),
        cluster_(cluster),
        kubelets_(kubelets),
        network_(std::move(network)),
        start_(cluster.now()) {}

  size_t ended_workloads() const { return ended_; }
  void on_changes(const cache::CacheChanges& changes);
  void on_write(const controllers::Write& write);
  // It happens now.
  void record_event(Report::Event event);
  // Call it after a decision, once.
  Report finish(Time end);

 private:
  using State = status::WorkloadState;
  using Pods = std::vector<const cache::PodRecord*>;

  struct Holdings {
    double gpus = 0;
    Amount cpu = 0;
  };

  struct Record {
    Report::Workload row;
    WorkloadId id = WorkloadId::None;
    std::string uid = {};
    std::vector<PodId> running = {};  // in ascending order
    absl::btree_set<PodId> extras = {};
    Holdings held = {};
    std::map<int, Report::Pod> last = {};  // where each rank last ran
    RunProgress run_progress = {};
    Checkpoints checkpoints = {};
    Time ends = kNever;
    Time first_start = kNever;  // of a gang of several pods
    bool has_owner = false;
    bool is_interrupted = true;   // it has not started since its submission, or its last loss
    bool was_evicted = false;     // since it was last looked at
    std::string last_words = {};  // why its bare pods were evicted
  };

  void on_changes(WorkloadId id);
  void add_increment(const cache::WorkloadEntry& increment);
  void add_extra(Record& record, const cache::PodRecord& extra);
  void update(const cache::WorkloadEntry& entry);
  void follow(Record& record, const cache::WorkloadEntry& entry, const Pods& extras, bool lost);
  void follow_halts(Record& record, const Pods& running);
  static void add_useful_time(Record& record, Time now);
  void follow_dispatch(Record& record, const cache::WorkloadEntry& entry);
  Record& record_of(const cache::WorkloadEntry& entry, bool ended);
  bool is_lost(PodId pod) const;
  bool has_lost_pods(const Record& record) const;
  void note_loss(Record& record, bool of_gang);
  void begin_runs(Record& record, const Pods& pods, bool resumes);
  Pods extras_of(const cache::WorkloadEntry& entry) const;
  void remember(Record& record, const cache::WorkloadEntry& entry, const Pods& extras);
  void start(Record& record, const cache::WorkloadEntry& entry, const Pods& running);
  void end(Record& record, State state, std::string reason = {});
  void record_event(std::string_view event, Record& record);
  bool is_whole(const cache::WorkloadEntry& entry) const;
  void add_holdings(Record& record, const cache::PodRecord& pod) const;
  void note_use(Record& record, const Holdings& held);
  const Topology& topology() const;
  void add_estimate(Record& record);
  std::string reason_to_wait(const cache::WorkloadEntry& entry);

  loop::Scheduler& scheduler_;
  const FakeApiServer& cluster_;
  FakeKubelets& kubelets_;
  Network network_;
  Time start_;
  size_t ended_ = 0;

  std::vector<Record> records_;  // in order of submission
  std::map<cache::WorkloadKey, size_t> by_identity_;
  absl::flat_hash_map<WorkloadId, size_t> by_id_;
  std::vector<Report::Event> events_;
};

}  // namespace muster::sim
