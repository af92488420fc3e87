#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/placement/room.h"
#include "engine/topology/forest.h"
#include "model/workload.h"

namespace muster::engine {

// Where a member is already; kNone if it is to be placed.
using NodeOfMember = absl::FunctionRef<NodeId(const Member&)>;

// A member that is to be placed.
struct Seat {
  const Member* member = nullptr;
  uint32_t part = 0;
  absl::InlinedVector<uint32_t, 4> ties = {};
};

// Seats that must share one domain: a required level's, or a slice's.
struct Tie {
  int level = 0;
  uint32_t part = 0;
  int32_t seats = 0;
  DomainId pin = kNone;  // where placed members have settled it
};

// A group. Its seats, with those of the groups in it, are one range.
struct Part {
  const Group* group = nullptr;
  uint32_t index = 0;
  uint32_t first_seat = 0;
  int32_t seats = 0;
  std::vector<uint32_t> children = {};  // those that have seats, largest first
  uint32_t tie = kNone;
  std::vector<SliceRule> slices = {};
  bool needs_labels = false;
  bool prefers_labels = false;
  bool one_shape = true;
  bool whole_slices = true;

  bool is_pod_set() const { return children.empty(); }
  bool has_exclusive_slices() const {
    return std::ranges::any_of(slices, &SliceRule::is_exclusive);
  }
};

// A workload's unplaced members, with its wishes turned into levels of one tree.
struct Request {
  const Tree* tree = nullptr;
  size_t choices = 1;
  absl::InlinedVector<Part, 1> parts = {};  // the root first
  absl::InlinedVector<Seat, 1> seats = {};
  std::vector<Tie> ties = {};
  std::vector<DomainId> placed = {};
  std::optional<Blocker> invalid = {};

  // Takes the first `most_seats` unplaced members of the pod sets that have this Topology. The
  // forest must be up to date. Where several trees have the levels that it names, `choice` says
  // which.
  static Request read(const Workload& workload, const std::string& topology, NodeOfMember node_of,
                      const Ledger& ledger, Forest& forest, size_t most_seats, size_t choice = 0);

  const Part& largest_pod_set(const Part& part) const {
    const Part* largest = &part;
    while (!largest->is_pod_set()) largest = &parts[largest->children[0]];
    return *largest;
  }

  int required_level(const Part& part) const {
    return part.tie == kNone ? -1 : ties[part.tie].level;
  }
};

}  // namespace muster::engine
