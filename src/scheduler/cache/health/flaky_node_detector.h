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

// Finds the nodes on which healthy pods fail.
//
// A pod that fails at its start may simply be misconfigured. So a failure counts against the node
// only if the kubelet had no device for the pod, or once the pod's replacement has run well on
// another node.
class FlakyNodeDetector {
 public:
  struct Findings {
    std::vector<std::string> nodes_to_set_aside = {};
    // Workloads that have failed twice on one node, each with that node.
    std::vector<std::pair<WorkloadId, std::string>> nodes_to_avoid = {};
  };

  // Call this before the record takes the pod's next version.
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

  std::vector<Change> changes_;  // since the last `recompute`
  // Not yet attributed to a node or to the pod.
  std::map<WorkloadId, std::vector<Failure>> failures_;
  TimerQueue<PodId> starting_replacements_;  // due once they have stayed up long enough
  std::map<std::string, std::map<WorkloadId, Time>> node_failures_;  // by node
  std::set<std::string> dirty_nodes_;
  std::map<std::string, Time> pending_set_aside_;  // until the Node objects show it
};

}  // namespace muster::cache
