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

// The capacity of one pod at a later time.
struct ReservedSlot {
  NodeId node = kNone;
  ProfileRef profile = {};
};

// The result is sorted by node.
std::vector<ReservedSlot> reserved_slots_of(const Placement& placement);
// Whether an exclusive topology forbids one of the slots to share its domain with a pod on the
// ledger.
bool has_exclusive_conflict(Ledger& ledger, LabelDomainCache& labels,
                            std::span<const ReservedSlot> slots);

// Nodes and quota that a pending workload will have from `start` to `end`. A reservation takes
// nothing in the Ledger or the QuotaTracker, which record only the present.
struct Reservation {
  enum class Kind {
    Timed,
    OpenEnded,  // it waits for work with no known end, and so may be due at any moment
    Move,       // the new nodes of a workload that was moved
    ScaleUp,    // the existing nodes of a gang that waits for more to boot
  };

  WorkloadId id = WorkloadId::None;
  Kind kind = Kind::Timed;
  Time start = {};
  Time end = kNever;
  std::vector<ReservedSlot> slots = {};  // empty while an open-ended reservation waits for quota
  Charges charges = {};
  bool borrows = false;
  bool is_firm = false;  // its start depends only on time limits, not on estimates
  int64_t weight = 0;    // the total `weight_of` its pods
  Time made = {};        // or when the workload's first reservation was made, if that one expired

  // Pods leave a little after their end. Until this time, the capacity that is already free stays
  // reserved.
  Time waits_until = {};
  // No earlier start had nodes, even with all quota free. If so, only nodes that are freed sooner
  // than was expected can bring the start forward.
  bool waits_for_nodes = false;
  // False once its workload, its nodes or the queues have changed.
  bool is_valid = true;
  // The smallest shortage so far, as lacking quota and then as pods in the way, and when it was
  // reached.
  std::pair<Amount, int64_t> min_shortage = {kUnlimited, 0};
  Time progressed_at = {};
  Time drains_until = {};  // the work in its way is expected to end, but may take until this time

  bool has_node(NodeId node) const;
  int nodes() const;
  bool has_exclusive_topology() const;
  // Whether the reservation was made because its workload waited long, and so is planned again in
  // each pass.
  bool is_for_waiting() const { return kind == Kind::Timed || kind == Kind::OpenEnded; }
  bool is_active(Time time) const { return start <= time && time < end; }
};

StartEstimate estimate_of(const Reservation& reservation);

// The time at which a workload would start, and the reservations that take precedence over it.
struct PlanningWindow {
  Time start = {};
  std::span<const Reservation> ahead = {};
  WorkloadId self = WorkloadId::None;  // the workload, whose own reservation in `ahead` is ignored
};

}  // namespace muster::engine
