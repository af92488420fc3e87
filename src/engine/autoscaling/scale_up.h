#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/node_set.h"
#include "engine/reservations/reservation.h"
#include "model/node_group.h"

namespace muster::engine {

class SchedulingQueue;
struct SchedulingContext;

// Why a node group was preferred to the runner-up, in the order in which the criteria are compared.
enum class ExpanderReason { Flavor, CapacityType, Size, Price, Waste, Name, Alone };

// The nodes to add to one node group.
struct ScaleUp {
  size_t group = 0;  // an index into `NodeGroups::groups`
  int nodes = 0;
  std::vector<WorkloadId> workloads = {};
  ExpanderReason reason = ExpanderReason::Alone;
  std::string runner_up = {};
};

// A workload that has quota, but that no node group can make room for.
struct UnmetDemand {
  WorkloadId id = WorkloadId::None;
  std::optional<Admission> admission = {};  // the admission that it would get
};

// What the pending workloads need from autoscaling. The plan is derived from the ledger and the
// node groups, so it is never stored, and no node is requested twice as long as the groups list
// their booting nodes.
struct ScaleUpPlan {
  std::vector<ScaleUp> scale_ups = {};
  std::vector<Reservation> reservations = {};
  absl::flat_hash_map<WorkloadId, ScaleUpStatus> statuses = {};
  std::vector<UnmetDemand> unmet_demands = {};
  NodeSet needed = {};          // the existing nodes that pending workloads will use
  Time next_deadline = kNever;  // when an end that some workload waits for should have passed
  int64_t steps = 0;
};

// What `plan_scale_up` needs besides the scheduler's own state.
struct ScaleUpInput {
  const NodeGroups& node_groups;
  std::vector<Topology> topologies;
  // The workloads for which another autoscaler was asked, and whether it has agreed.
  const std::map<WorkloadId, bool>& requests;
  bool lists_unmet_demands = false;
  // Plan again only for the gangs that have had a scale-up, and add no nodes.
  bool only_renews = false;
};

// Simulates the pending workloads, in order, on the existing, booting and template nodes. It leaves
// the cluster's state unchanged.
ScaleUpPlan plan_scale_up(const SchedulingContext& context, const SchedulingQueue& queue,
                          std::span<const Reservation> reservations, const ScaleUpInput& input,
                          Time now);

}  // namespace muster::engine
