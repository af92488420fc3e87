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

// Why a group was preferred to the next best, in the order in which these are compared.
enum class ExpanderReason { Flavor, CapacityType, Size, Price, Waste, Name, Alone };

struct ScaleUp {
  size_t group = 0;  // in the supply
  int nodes = 0;
  std::vector<WorkloadId> workloads = {};
  ExpanderReason reason = ExpanderReason::Alone;
  std::string runner_up = {};
};

// Work that has quota, and that no node group can find room for.
struct UnmetDemand {
  WorkloadId id = WorkloadId::None;
  std::optional<Admission> admission = {};  // that it would get
};

// What the waiting work needs of future nodes. All of it follows from the ledger and the supply, so
// none is stored, and nothing is bought twice as long as the supply lists what is booting.
struct ScaleUpPlan {
  std::vector<ScaleUp> scale_ups = {};
  std::vector<Reservation> reservations = {};
  absl::flat_hash_map<WorkloadId, ScaleUpStatus> statuses = {};
  std::vector<UnmetDemand> unmet_demands = {};
  NodeSet needed = {};          // real nodes that waiting work will use
  Time next_deadline = kNever;  // when an end that somebody waits for should have come
  int64_t steps = 0;
};

struct ScaleUpInput {
  const NodeGroups& node_groups;
  std::vector<Topology> topologies;
  // Workloads for which another autoscaler was asked, and whether it has said yes.
  const std::map<WorkloadId, bool>& requests;
  bool lists_unmet_demands = false;
  // Only the gangs that have bought already are planned again, and on no new purchase.
  bool only_renews = false;
};

// Plays the waiting work, in order, onto the nodes that are there, that are booting and that are
// for sale. It leaves the scene as it found it.
ScaleUpPlan plan_scale_up(const SchedulingContext& context, const SchedulingQueue& queue,
                          std::span<const Reservation> reservations, const ScaleUpInput& input,
                          Time now);

}  // namespace muster::engine
