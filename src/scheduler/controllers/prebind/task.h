#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/cache/cache.h"
#include "scheduler/controllers/write.h"

// What must be done before a pod that has a node can be bound to it.
namespace muster::controllers::prebind {

struct ClaimTask {
  std::string key;
  std::vector<dialects::ClaimConsumer> claim_consumers = {};
  dialects::ClaimAllocation allocation = {};  // in case it has none
  Time planned = {};
  bool is_own = false;
  // Of a claim for extended resources, which is yet to be made.
  std::shared_ptr<const dialects::ClaimSpec> extended = {};
  std::string fenced = {};      // the version that its pod must leave before the claim is freed
  std::string fenced_for = {};  // the claim's version at that time

  bool is_served_by_plugin() const { return extended && allocation.devices.empty(); }
};

struct VolumeTask {
  std::string key;          // of the claim
  std::string volume = {};  // empty if one is to be made
  bool is_first = true;     // the other pods of the claim only wait
  bool was_selected = false;
};

struct PreBindTask {
  PodId pod = PodId::None;
  std::string node;
  std::variant<ClaimTask, VolumeTask> what;
};

// What has been planned for others, and the API server does not show yet.
struct AssumedResources {
  std::vector<DeviceAllocation> devices = {};
  std::set<std::string> volumes = {};
};

struct TaskDone {};
struct TaskWaiting {};
struct TaskFailure {
  std::string message;
};
using TaskProgress = std::variant<TaskDone, TaskWaiting, TaskFailure, AnyWrite>;

// A pod, with the node and the devices that the engine has given it.
struct PlacedPod {
  const cache::PodRecord& ground_truth;
  const Node& node;
  DeviceAllocations device_allocations;
};

// These add to `tasks`. Nothing is written for a gang until all its tasks are planned.
std::optional<TaskFailure> plan_claims(const cache::Cache& cache,
                                       const std::vector<PlacedPod>& pods, Time now,
                                       AssumedResources& assumed, std::vector<PreBindTask>& tasks);
std::optional<TaskFailure> plan_volumes(const cache::Cache& cache,
                                        const std::vector<PlacedPod>& pods,
                                        AssumedResources& assumed, std::vector<PreBindTask>& tasks);

// The next step, by what the cache shows. Asking twice gives the same.
TaskProgress advance(const cache::Cache& cache, const cache::PodRecord& ground_truth,
                     const Node& node, ClaimTask& task);
TaskProgress advance(const cache::Cache& cache, const cache::PodRecord& ground_truth,
                     const Node& node, VolumeTask& task);

// An earlier leader's bind may be on its way, and would put the pod where its devices are not.
SetWaiting fence_before_freeing(const dialects::Pod& pod, const dialects::ResourceClaim& claim);

}  // namespace muster::controllers::prebind
