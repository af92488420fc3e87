#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "runtime/scheduler.h"
#include "sim/cluster.h"
#include "sim/kubelets.h"
#include "views/report.h"

namespace muster::sim {

// Follows each workload from its submission to its end. Since it knows when a gang is whole, it
// also tells the kubelets when that gang's run time begins.
class History {
 public:
  History(runtime::Scheduler& scheduler, const Cluster& cluster, Kubelets& kubelets)
      : scheduler_(scheduler), cluster_(cluster), kubelets_(kubelets), start_(cluster.now()) {}

  void observe(const assembly::Changes& changes);
  void hear(const control::Write& write);
  // Call it after a decision, once.
  views::Report finish();

 private:
  using State = views::Report::State;
  using Pods = std::vector<const assembly::PodRecord*>;

  struct Record {
    views::Report::Workload row;
    WorkloadId id = WorkloadId::None;
    std::string uid = {};
    std::vector<PodId> running = {};              // in ascending order
    std::map<int, views::Report::Pod> last = {};  // where each rank last ran
    std::string last_words = {};                  // why its bare pods were evicted
  };

  void update(const assembly::Assembly& assembly);
  Record& record_of(const assembly::Assembly& assembly, bool ended);
  bool has_lost_pods(const Record& record) const;
  void remember(Record& record, const assembly::Assembly& assembly);
  void start(Record& record, const assembly::Assembly& assembly, const Pods& running);
  void end(Record& record, State state, std::string reason = {});
  void note(std::string_view event, Record& record);
  bool is_whole(const assembly::Assembly& assembly) const;
  std::string reason_to_wait(WorkloadId id);

  runtime::Scheduler& scheduler_;
  const Cluster& cluster_;
  Kubelets& kubelets_;
  Time start_;

  std::vector<Record> records_;  // in order of submission
  std::map<assembly::Identity, size_t> by_identity_;
  absl::flat_hash_map<WorkloadId, size_t> by_id_;
  std::vector<views::Report::Event> events_;
};

}  // namespace muster::sim
