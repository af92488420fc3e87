#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/node_set.h"
#include "engine/timeline/reservation.h"
#include "model/node_group.h"

namespace muster::engine {

class Lobby;
struct Scene;

// Why a group was preferred to the next best, in the order in which these are compared.
enum class Merit { Flavor, Tenure, Size, Price, Waste, Name, Alone };

struct Purchase {
  size_t group = 0;  // in the supply
  int nodes = 0;
  std::vector<WorkloadId> workloads = {};
  Merit merit = Merit::Alone;
  std::string runner_up = {};
};

// Work that has quota, and that no node group can find room for.
struct Want {
  WorkloadId id = WorkloadId::None;
  std::optional<Admission> admission = {};  // that it would get
};

// What the waiting work needs of future nodes. All of it follows from the ledger and the supply, so
// none is stored, and nothing is bought twice as long as the supply lists what is booting.
struct Shopping {
  std::vector<Purchase> purchases = {};
  std::vector<Reservation> reservations = {};
  absl::flat_hash_map<WorkloadId, Prospect> prospects = {};
  std::vector<Want> wants = {};
  NodeSet needed = {};  // real nodes that waiting work will use
  Time wake = kNever;   // when an end that somebody waits for should have come
  int64_t steps = 0;
};

struct Market {
  const Supply& supply;
  std::vector<Topology> topologies;
  // Workloads for which another autoscaler was asked, and whether it has said yes.
  const std::map<WorkloadId, bool>& requests;
  bool lists_wants = false;
  // Only the gangs that have bought already are planned again, and on no new purchase.
  bool only_renews = false;
};

// Plays the waiting work, in order, onto the nodes that are there, that are booting and that are
// for sale. It leaves the scene as it found it.
Shopping shop(const Scene& scene, const Lobby& lobby, std::span<const Reservation> reservations,
              const Market& market, Time now);

}  // namespace muster::engine
