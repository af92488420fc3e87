#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assembly/health/node_health.h"
#include "assembly/pod_store.h"
#include "model/agenda.h"

namespace muster::assembly {

// Finds the nodes on which sound pods fail.
//
// A pod that fails at its start may have a typing error in it. So it counts against its node only
// if the kubelet had no device for it, or once its replacement has done better on another node.
class Blame {
 public:
  struct Findings {
    std::vector<std::string> nodes = {};  // that should be set aside
    // Workloads that have failed on a node again, and should try another.
    std::vector<std::pair<WorkloadId, std::string>> to_shun = {};
  };

  // Call it before the record takes the pod's new state.
  void note_change(const PodRecord& record, const dialects::Pod& after);
  void forget(WorkloadId workload) { failures_.erase(workload); }
  Findings settle(const PodStore& pods, const NodeHealth& health, Time now);
  Time wake() const { return trials_.wake(); }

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

  std::vector<std::string> convict(const NodeHealth& health, Time now);
  bool note_failure(WorkloadId workload, const dialects::Pod& pod, Time now);
  void compare_with(WorkloadId workload, const dialects::Pod& sound, Time now);
  void accuse(const std::string& node, WorkloadId workload, Time now);

  std::vector<Change> changes_;                                    // since the last `settle`
  std::map<WorkloadId, std::vector<Failure>> failures_;            // whose cause is not known yet
  Agenda<PodId> trials_;                                           // their replacements
  std::map<std::string, std::map<WorkloadId, Time>> accusations_;  // by node
  std::set<std::string> accused_;
  std::map<std::string, Time> convicted_;  // until their objects show it
};

}  // namespace muster::assembly
