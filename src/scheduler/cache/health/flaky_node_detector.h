#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/timer_queue.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/pod_store.h"

namespace muster::cache {

// Finds the nodes on which sound pods fail.
//
// A pod that fails at its start may have a typing error in it. So it counts against its node only
// if the kubelet had no device for it, or once its replacement has done better on another node.
class FlakyNodeDetector {
 public:
  struct Findings {
    std::vector<std::string> nodes_to_set_aside = {};  // that should be set aside
    // Workloads that have failed on a node again, and should try another.
    std::vector<std::pair<WorkloadId, std::string>> nodes_to_avoid = {};
  };

  // Call it before the record takes the pod's new state.
  void on_pod_update(const PodRecord& record, const dialects::Pod& after);
  void forget(WorkloadId workload) { failures_.erase(workload); }
  Findings recompute(const PodStore& pods, const NodeHealth& health, Time now);
  Time next_deadline() const { return starting_replacements_.next_deadline(); }

 private:
  struct Failure {
    std::string node;
    std::optional<int> index;
    Time time;
  };

  struct Change {
    WorkloadId workload;
    PodId id;
    dialects::Pod pod;
  };

  std::vector<std::string> choose_nodes_to_set_aside(const NodeHealth& health, Time now);
  bool record_failure(WorkloadId workload, const dialects::Pod& pod, Time now);
  void attribute_failures(WorkloadId workload, const dialects::Pod& healthy, Time now);
  void count_against_node(const std::string& node, WorkloadId workload, Time now);

  std::vector<Change> changes_;                                      // since the last `recompute`
  std::map<WorkloadId, std::vector<Failure>> failures_;              // whose cause is not known yet
  TimerQueue<PodId> starting_replacements_;                          // their replacements
  std::map<std::string, std::map<WorkloadId, Time>> node_failures_;  // by node
  std::set<std::string> dirty_nodes_;
  std::map<std::string, Time> pending_set_aside_;  // until their objects show it
};

}  // namespace muster::cache
