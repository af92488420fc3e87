#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "runtime/scheduler.h"
#include "sim/cluster.h"
#include "sim/kubelets.h"
#include "sim/network.h"
#include "sim/runs.h"
#include "views/report.h"

namespace muster::sim {

// Follows each workload from its submission to its end. Since it knows when a gang is whole, it
// also tells the kubelets when that gang's run time begins.
class ReportRecorder {
 public:
  struct Network {
    std::optional<Topology> topology = {};  // the true one, if the scheduler is shown another
    std::optional<NetworkModel> model = {};
  };

  ReportRecorder(runtime::Scheduler& scheduler, const FakeApiServer& cluster, FakeKubelets& kubelets,
          Network network)
      : scheduler_(scheduler),
        cluster_(cluster),
        kubelets_(kubelets),
        network_(std::move(network)),
        start_(cluster.now()) {}

  size_t ended_workloads() const { return ended_; }
  void on_changes(const assembly::CacheChanges& changes);
  void on_write(const control::Write& write);
  // It happens now.
  void record_event(views::Report::Event event);
  // Call it after a decision, once.
  views::Report finish(Time end);

 private:
  using State = views::Report::State;
  using Pods = std::vector<const assembly::PodRecord*>;

  struct Holdings {
    double gpus = 0;
    Amount cpu = 0;
  };

  struct Record {
    views::Report::Workload row;
    WorkloadId id = WorkloadId::None;
    std::string uid = {};
    std::vector<PodId> running = {};  // in ascending order
    absl::btree_set<PodId> extras = {};
    Holdings held = {};
    std::map<int, views::Report::Pod> last = {};  // where each rank last ran
    RunProgress candidate_list = {};
    Checkpoints checkpoints = {};
    Time ends = kNever;
    Time first_start = kNever;  // of a gang of several pods
    bool has_owner = false;
    bool is_interrupted = true;   // it has not started since its submission, or its last loss
    bool was_evicted = false;     // since it was last looked at
    std::string last_words = {};  // why its bare pods were evicted
  };

  void on_changes(WorkloadId id);
  void add_increment(const assembly::WorkloadEntry& increment);
  void add_extra(Record& ground_truth, const assembly::PodRecord& extra);
  void update(const assembly::WorkloadEntry& entry);
  void follow(Record& ground_truth, const assembly::WorkloadEntry& entry, const Pods& extras, bool lost);
  void follow_halts(Record& ground_truth, const Pods& running);
  static void add_useful_time(Record& ground_truth, Time now);
  void follow_dispatch(Record& ground_truth, const assembly::WorkloadEntry& entry);
  Record& record_of(const assembly::WorkloadEntry& entry, bool ended);
  bool is_lost(PodId pod) const;
  bool has_lost_pods(const Record& ground_truth) const;
  void note_loss(Record& ground_truth, bool of_gang);
  void begin_runs(Record& ground_truth, const Pods& pods, bool resumes);
  Pods extras_of(const assembly::WorkloadEntry& entry) const;
  void remember(Record& ground_truth, const assembly::WorkloadEntry& entry, const Pods& extras);
  void start(Record& ground_truth, const assembly::WorkloadEntry& entry, const Pods& running);
  void end(Record& ground_truth, State state, std::string reason = {});
  void record_event(std::string_view event, Record& ground_truth);
  bool is_whole(const assembly::WorkloadEntry& entry) const;
  void add_holdings(Record& ground_truth, const assembly::PodRecord& pod) const;
  void note_use(Record& ground_truth, const Holdings& held);
  const Topology& topology() const;
  void add_estimate(Record& ground_truth);
  std::string reason_to_wait(const assembly::WorkloadEntry& entry);

  runtime::Scheduler& scheduler_;
  const FakeApiServer& cluster_;
  FakeKubelets& kubelets_;
  Network network_;
  Time start_;
  size_t ended_ = 0;

  std::vector<Record> ground_truths_;  // in order of submission
  std::map<assembly::WorkloadKey, size_t> by_identity_;
  absl::flat_hash_map<WorkloadId, size_t> by_id_;
  std::vector<views::Report::Event> events_;
};

}  // namespace muster::sim
