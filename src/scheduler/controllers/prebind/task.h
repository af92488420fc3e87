#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/write.h"

// The work that must be done before a placed pod can be bound to its node.
namespace muster::controllers::prebind {

// Allocates a ResourceClaim and reserves it for its pods.
struct ClaimTask {
  std::string key;
  std::vector<dialects::ClaimConsumer> consumers = {};
  dialects::ClaimAllocation allocation = {};  // used if the claim has none
  Time planned = {};
  bool is_own = false;
  // The spec of a claim for extended resources, which Muster must create.
  std::shared_ptr<const dialects::ClaimSpec> extended = {};
  std::string fenced = {};      // the pod's version, which must change before the claim is freed
  std::string fenced_for = {};  // the claim's version when the pod was fenced

  bool is_served_by_plugin() const { return extended && allocation.devices.empty(); }
};

// Gets a PersistentVolumeClaim bound to a volume that the pod's node can reach.
struct VolumeTask {
  std::string key;          // of the claim
  std::string volume = {};  // empty if one is to be provisioned
  bool is_first = true;     // the claim's other pods only wait
  bool was_selected = false;
};

struct PreBindTask {
  PodId pod = PodId::None;
  std::string node;
  std::variant<ClaimTask, VolumeTask> what;
};

// The devices and volumes that are planned for other pods, and that the cache does not show as
// taken yet.
struct AssumedResources {
  std::vector<DeviceAllocation> devices = {};
  std::multiset<std::string> volumes = {};  // once for each VolumeTask
};

struct TaskDone {};
struct TaskWaiting {};
struct TaskFailure {
  std::string message;
};
// The state of a task, or the write that takes it further.
using TaskProgress = std::variant<TaskDone, TaskWaiting, TaskFailure, dialects::AnyWrite>;

// A pod, with the node and the devices that the engine has given it.
struct PlacedPod {
  const cache::PodRecord& record;
  const Node& node;
  DeviceAllocations device_allocations;
};

// Both functions append to `tasks`. Nothing is written for a gang until all its tasks are planned.
std::optional<TaskFailure> plan_claims(const cache::CacheView& cache,
                                       const std::vector<PlacedPod>& pods, Time now,
                                       AssumedResources& assumed, std::vector<PreBindTask>& tasks);
std::optional<TaskFailure> plan_volumes(const cache::CacheView& cache,
                                        const std::vector<PlacedPod>& pods,
                                        AssumedResources& assumed, std::vector<PreBindTask>& tasks);

// The task's next step, according to the cache. A second call gives the same result.
TaskProgress advance(const cache::CacheView& cache, const cache::PodRecord& record,
                     const Node& node, ClaimTask& task);
TaskProgress advance(const cache::CacheView& cache, const cache::PodRecord& record,
                     const Node& node, VolumeTask& task);

// Fences a pod before its claim is freed. A bind from an earlier leader may be in flight, and would
// put the pod on a node without its devices.
dialects::SetWaiting fence_before_freeing(const dialects::Pod& pod,
                                          const dialects::ResourceClaim& claim);

}  // namespace muster::controllers::prebind
