#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/ledger/slot.h"
#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"

namespace muster::engine {

class LabelDomainCache;
class Ledger;
struct Placement;

// Room for one pod at a later time.
struct ReservedSlot {
  NodeId node = kNone;
  ProfileRef profile = {};
};

// In order of node.
std::vector<ReservedSlot> reserved_slots_of(const Placement& placement);
// Whether an exclusive topology forbids one of them to share its domain with a pod on the ledger.
bool has_exclusive_conflict(Ledger& ledger, LabelDomainCache& labels,
                            std::span<const ReservedSlot> slots);

// Nodes and quota that a waiting workload is to have from `start` to `end`. It takes nothing in the
// ledger or the treasury, which hold the present alone.
struct Reservation {
  enum class Kind {
    Timed,
    OpenEnded,  // it waits on work with no known end, and so may be due at any moment
    Move,       // the new place of work that was moved
    ScaleUp,    // the nodes that are there, of a gang that waits for others to boot
  };

  WorkloadId id = WorkloadId::None;
  Kind kind = Kind::Timed;
  Time start = {};
  Time end = kNever;
  std::vector<ReservedSlot> slots = {};  // none while an open-ended one waits for its quota
  Charges charges = {};
  bool borrows = false;
  bool is_firm = false;  // its start rests on time limits alone
  int64_t weight = 0;    // of all its pods
  Time made = {};        // or its workload's first, if that lapsed

  // Work leaves a little after its end, and until then what is free already must stay reserved.
  Time waits_until = {};
  // False once its workload, its nodes or the queues have changed.
  bool is_valid = true;
  // The least quota, and then the fewest pods, that have stood in its way, and since when.
  std::pair<Amount, int64_t> min_shortage = {kUnlimited, 0};
  Time progressed_at = {};
  Time drains_until = {};  // work in its way is of a kind that ends, and may take until then

  bool has_node(NodeId node) const;
  int nodes() const;
  bool has_exclusive_topology() const;
  bool is_for_waiting() const { return kind == Kind::Timed || kind == Kind::OpenEnded; }
  bool is_active(Time time) const { return start <= time && time < end; }
};

StartEstimate estimate_of(const Reservation& reservation);

// When a workload would start, and the reservations that come before it.
struct PlanningWindow {
  Time start = {};
  std::span<const Reservation> ahead = {};
  WorkloadId self = WorkloadId::None;  // whose own may be among them
};

}  // namespace muster::engine
