#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dialects/core/pod.h"
#include "dialects/queue_placement.h"
#include "model/workload.h"

namespace muster::cache {

// An increment: pods above a gang's minimum that are placed and evicted together.
struct IncrementPods {
  Group root = {};       // the pods, inside the topology requests of the groups above them
  bool has_gang = true;  // if false, the pods only share a domain with the owner's other pods
  bool is_evictable = true;
  std::optional<int> rule = {};  // the index of the parent's GrowthRule for these pods

  bool operator==(const IncrementPods&) const = default;
};

// What a parent prescribes for pods that the engine places apart from the parent's gang: an
// increment, one pod of a Deployment, or one replica of a LeaderWorkerSet.
struct ChildWorkload {
  WorkloadId parent = WorkloadId::None;
  std::optional<Blocker> blocker = {};
  CopyOnWrite<IncrementPods> increment = {};
  std::string pod_set = {};  // in the parent, or the pod group of a Kubernetes 1.35 Workload
  std::optional<int32_t> priority = {};
  std::optional<Time> created = {};  // if set, the child's place in the queue goes by this time
  bool is_surge = false;             // the child is the extra replica of a rolling update
  dialects::QueueRequest queue_request = {};
  dialects::TimingOptions timing_options = {};
  CopyOnWrite<dialects::QueuePlacement> queue_placement = {};

  bool operator==(const ChildWorkload&) const = default;
};

}  // namespace muster::cache
