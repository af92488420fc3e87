#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/fit/node_fit.h"
#include "engine/ledger/ledger.h"
#include "model/workload.h"

namespace muster::engine {

// The workloads that want nodes, in order of priority and age.
//
// Workloads that ask for the same thing stand in one line. When its head is refused, the whole line
// is parked, and it wakes only for an event that can help it. Freed room is offered to the parked
// lines in turn, so those that come after it is used up are not tried at all.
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
    std::vector<NodeFit> fits;  // of those shapes
    uint64_t fits_revision = 0;
    bool parked = false;
    uint64_t last_offer = 0;
    std::vector<std::pair<std::shared_ptr<const Tally>, uint64_t>> watched;  // with fingerprints
  };

  using Lines = std::map<Ask, Line>;
  using Heads = absl::btree_map<Ticket, Line*>;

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

  explicit WaitQueue(const Ledger& ledger) : ledger_(ledger) {}

  Place join(WorkloadId id, const Workload& workload, Standing standing);
  void leave(const Place& place);
  // Moves a workload to a line of its own.
  Place set_apart(const Place& place, const Workload& workload);

  // Begins a series of calls of `next`, during which no workload may be destroyed.
  void begin_round(const NodeSet& freed);
  // The first workload that is worth trying; None if there is none.
  WorkloadId next();
  // The line also wakes when one of the tallies changes.
  void park(const Place& place, const std::vector<std::shared_ptr<const Tally>>& tallies);

  void wake_all();
  void wake_for_tallies();

  // Equal for workloads that would be refused alike, while both are in the queue.
  static const void* line_of(const Place& place) { return &*place.line; }

 private:
  static Ask ask_of(WorkloadId id, const Workload& workload, Standing standing);
  Heads& heads_for(const Line& line) { return line.parked ? parked_ : awake_; }
  void wake(Line& line);
  void offer_room();
  bool gains_room(Line& line) const;

  const Ledger& ledger_;
  Lines lines_;
  Heads awake_;
  Heads parked_;
  size_t watching_lines_ = 0;

  NodeSet on_offer_;  // freed, and not yet offered to every parked line
  uint64_t offer_ = 0;
  std::optional<Ticket> offered_up_to_;
};

}  // namespace muster::engine
