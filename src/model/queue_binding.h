#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/pod.h"
#include "model/queue.h"

namespace muster {

// A workload's queue, what it asks of that queue, and its admission.
struct QueueBinding {
  // Who binds the workload's pods.
  enum class BindMode {
    Bound,       // Muster binds each pod when it appears
    HandedOver,  // another scheduler binds them, to nodes that Muster names for all pods at once
    None,        // another scheduler chooses the nodes, and Muster manages only the quota
    Remote,      // they run in another cluster, once the workload has quota here
  };

  std::string queue;
  std::string account = {};
  BindMode bind_mode = BindMode::Bound;
  std::optional<int> min_pods = {};  // if set, partial admission may shrink it to this many members
  std::vector<ResourceQuotaUse> resource_quotas = {};
  UsageLimits usage_limits = {};
  ShapeRef original_shape = {};  // a Job's pod shape before a flavor's node labels were added
  // In their resource groups, the only flavors that it may take.
  std::vector<std::string> flavors = {};
  // Resources that are free if the queue has no quota for them.
  std::vector<std::string> waived = {};
  // No object stores its admission, so it has quota for as long as it has nodes.
  bool has_no_workload_object = false;

  // The remaining fields mirror what the API server has stored.
  std::string workload_uid = {};  // the object that stores the admission; empty while there is none
  std::optional<Admission> admission = {};
  // For a workload that may grow again: how many pods' quota each pod set has given back.
  std::optional<std::map<std::string, int>> reclaimable = {};
  bool may_start = false;
  bool evicted = false;  // with `has_no_workload_object`, this means that it is to be evicted
  bool operator==(const QueueBinding&) const = default;
};

}  // namespace muster
