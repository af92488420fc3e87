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
class History {
 public:
  struct Network {
    std::optional<Topology> topology = {};  // the true one, if the scheduler is shown another
    std::optional<NetworkModel> model = {};
  };

  History(runtime::Scheduler& scheduler, const Cluster& cluster, Kubelets& kubelets,
          Network network)
      : scheduler_(scheduler),
        cluster_(cluster),
        kubelets_(kubelets),
        network_(std::move(network)),
        start_(cluster.now()) {}

  size_t ended() const { return ended_; }
  void observe(const assembly::Changes& changes);
  void hear(const control::Write& write);
  // It happens now.
  void note(views::Report::Event event);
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
    Runs runs = {};
    Checkpoints checkpoints = {};
    Time ends = kNever;
    Time first_start = kNever;  // of a gang of several pods
    bool has_owner = false;
    bool is_interrupted = true;   // it has not started since its submission, or its last loss
    bool was_evicted = false;     // since it was last looked at
    std::string last_words = {};  // why its bare pods were evicted
  };

  void observe(WorkloadId id);
  void add_increment(const assembly::Assembly& increment);
  void add_extra(Record& record, const assembly::PodRecord& extra);
  void update(const assembly::Assembly& assembly);
  void follow(Record& record, const assembly::Assembly& assembly, const Pods& extras, bool lost);
  void follow_halts(Record& record, const Pods& running);
  static void add_useful_time(Record& record, Time now);
  void follow_dispatch(Record& record, const assembly::Assembly& assembly);
  Record& record_of(const assembly::Assembly& assembly, bool ended);
  bool is_lost(PodId pod) const;
  bool has_lost_pods(const Record& record) const;
  void note_loss(Record& record, bool of_gang);
  void begin_runs(Record& record, const Pods& pods, bool resumes);
  Pods extras_of(const assembly::Assembly& assembly) const;
  void remember(Record& record, const assembly::Assembly& assembly, const Pods& extras);
  void start(Record& record, const assembly::Assembly& assembly, const Pods& running);
  void end(Record& record, State state, std::string reason = {});
  void note(std::string_view event, Record& record);
  bool is_whole(const assembly::Assembly& assembly) const;
  void add_holdings(Record& record, const assembly::PodRecord& pod) const;
  void note_use(Record& record, const Holdings& held);
  const Topology& topology() const;
  void add_estimate(Record& record);
  std::string reason_to_wait(const assembly::Assembly& assembly);

  runtime::Scheduler& scheduler_;
  const Cluster& cluster_;
  Kubelets& kubelets_;
  Network network_;
  Time start_;
  size_t ended_ = 0;

  std::vector<Record> records_;  // in order of submission
  std::map<assembly::Identity, size_t> by_identity_;
  absl::flat_hash_map<WorkloadId, size_t> by_id_;
  std::vector<views::Report::Event> events_;
};

}  // namespace muster::sim
