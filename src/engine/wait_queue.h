#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <absl/container/btree_set.h>

#include "engine/ledger/ledger.h"
#include "model/workload.h"

namespace muster::engine {

// The workloads that want nodes, in order of priority and age.
//
// Workloads that ask for the same thing stand in one line. When its head is refused, the whole line
// is parked, and it wakes only for an event that can help it.
class WaitQueue {
  struct Ticket {
    bool fresh = true;  // a gang that is partly placed goes before all that are not
    int32_t priority = 0;
    Time created = {};
    const std::string* name = nullptr;
    WorkloadId id = WorkloadId::None;
    bool operator<(const Ticket& other) const;
  };

  struct Ask {
    WorkloadId alone = WorkloadId::None;  // when set, the rest is not
    ShapeRef shape = {};
    size_t count = 0;
    int32_t priority = 0;
    std::optional<int> minimum = {};
    TopologyWish wish = {};
    auto operator<=>(const Ask&) const = default;
  };

  struct Line {
    absl::btree_set<Ticket> tickets;
    std::vector<ShapeRef> shapes;
    bool parked = false;
    std::vector<std::pair<std::shared_ptr<const Tally>, uint64_t>> watched;  // with fingerprints
  };

  using Lines = std::map<Ask, Line>;

 public:
  // A workload's place in the queue. The workload must stay where it is until it leaves.
  struct Place {
    Lines::iterator line;
    Ticket ticket;
  };

  enum class Standing {
    Unplaced,
    Unique,  // its answer says nothing about other workloads
    Broken,  // a partly placed gang
  };

  Place join(WorkloadId id, const Workload& workload, Standing standing);
  void leave(const Place& place);
  // Moves a workload to a line of its own.
  Place set_apart(const Place& place, const Workload& workload);

  // The first workload of all lines that are awake; None if there is none.
  WorkloadId next() const { return heads_.empty() ? WorkloadId::None : heads_.begin()->id; }
  // The line also wakes when one of the tallies changes.
  void park(const Place& place, const std::vector<std::shared_ptr<const Tally>>& tallies);

  void wake_all();
  // Wakes the lines that could put a pod on one of these nodes.
  void wake_for_room(const Ledger& ledger, const NodeSet& freed);
  void wake_for_tallies();

  // Equal for workloads that would be refused alike, while both are in the queue.
  static const void* line_of(const Place& place) { return &*place.line; }

 private:
  static Ask ask_of(WorkloadId id, const Workload& workload, Standing standing);
  void wake(Line& line);

  Lines lines_;
  absl::btree_set<Ticket> heads_;
  size_t watching_lines_ = 0;
};

}  // namespace muster::engine
