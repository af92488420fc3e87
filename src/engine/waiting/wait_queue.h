#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "engine/fit/node_fit.h"
#include "engine/quota/price.h"
#include "model/workload.h"

namespace muster::engine {

struct Ticket {
  bool fresh = true;          // work that has a claim already goes before all that has none
  bool is_increment = false;  // it goes after the gangs of its priority
  int32_t priority = 0;
  Time created = {};
  const std::string* name = nullptr;
  WorkloadId id = WorkloadId::None;
  Duration stay = Duration::max();  // the longest that it could be in a reservation's way
  Duration length = {};             // that it asks for
  Time due = kNever;

  bool operator<(const Ticket& other) const;
};

struct ByStay {
  bool operator()(const Ticket& left, const Ticket& right) const {
    return left.stay != right.stay ? left.stay < right.stay : left < right;
  }
};

// Workloads that ask for the same thing, so that one refusal answers for all. Where it is a
// reservation that holds them back, the refusal of the shortest does.
struct Line {
  absl::btree_set<Ticket> tickets;
  absl::btree_set<Ticket, ByStay> bounded;  // those whose stay is
  std::vector<ShapeRef> shapes;
  std::optional<Price> price;  // of the fewest members that may be admitted
  int64_t pods = 0;
  int32_t priority = 0;
  int32_t pod_priority = 0;  // the least there is, if it never preempts by that
  bool has_choice = false;   // other members may do, at another price

  bool parked = false;
  bool shelved = false;       // parked until nodes change
  bool suits_a_node = false;  // or once did
  bool lacks_only_room = false;
  uint64_t last_offer = 0;
  uint64_t passed_over_in = 0;  // the timeline's epoch
  uint64_t prospects = 0;       // of victims, when it was refused
  std::vector<std::pair<std::shared_ptr<const Tally>, uint64_t>> watched;  // with fingerprints
  std::vector<NodeFit> fits;                                               // of the shapes
  uint64_t fits_revision = 0;

  const Ticket& head() const { return *tickets.begin(); }
};

// The waiting workloads of one queue, in order of priority and age.
//
// When the head of a line is refused, the whole line is parked. What is freed later is offered to
// the parked lines in turn, so those that come after it is used up are not tried at all. A line
// whose pods no node could hold even if it were empty is *shelved*, and hears of no offer.
class WaitQueue {
  struct Ask {
    WorkloadId alone = WorkloadId::None;  // when set, the rest is not
    ShapeRef shape = {};
    size_t count = 0;
    int32_t priority = 0;
    int32_t pod_priority = 0;
    std::optional<int> minimum = {};
    TopologyWish wish = {};
    std::vector<CapUse> caps = {};
    std::vector<std::string> anchors = {};
    bool is_increment = false;
    std::vector<std::string> flavors = {};
    std::vector<std::string> waived = {};
    Tabs limits = {};
    auto operator<=>(const Ask&) const = default;
  };

  using Lines = std::map<Ask, Line>;
  using Heads = absl::btree_map<Ticket, Line*>;

 public:
  // A workload's place in the queue. The workload must stay where it is until it leaves.
  struct Place {
    Lines::iterator entry;
    Ticket ticket;
    Line& line() const { return entry->second; }
  };

  enum class Standing {
    Unplaced,
    Unique,    // its answer says nothing about other workloads
    Entitled,  // it is partly placed, or admitted, or room was cleared for it
  };

  Place join(WorkloadId id, const Workload& workload, Standing standing);
  void leave(const Place& place);
  bool empty() const { return lines_.empty(); }
  size_t size() const { return lines_.size(); }
  // The line that holds the first workload, of which there must be one.
  Line& first() const;
  // Likewise, but for increments, behind which nobody waits. Null if there is none.
  Line* first_gang() const;

  template <typename Visit>
  void for_each_line(const Visit& visit) const {
    for (const auto& [ask, line] : lines_) visit(line);
  }

  // In order, until it returns false. Not those on the shelf.
  void for_each_parked(absl::FunctionRef<bool(const Line&)> visit) const;

  // Begins the calls of `next` for one offer.
  void rewind() { offered_up_to_ = nullptr; }
  // The first line that is awake, or has hope and has not been tried since this offer was made.
  // Each parked line costs a step, and the answer is null if the budget runs out.
  Line* next(uint64_t offer, absl::FunctionRef<bool(Line&)> has_hope, int64_t& budget);
  bool is_offer_through() const { return first_unoffered() == parked_.end(); }
  Line* next_awake() const { return awake_.empty() ? nullptr : awake_.begin()->second; }

  // The line wakes when one of the tallies changes.
  void park(Line& line, uint64_t offer, const std::vector<std::shared_ptr<const Tally>>& tallies);
  void shelve(Line& line);
  // Leaves the shelf alone.
  void wake_all();
  void wake_shelved(absl::FunctionRef<bool(const Line&)> has_hope);
  // Returns whether any line woke.
  bool wake_for_tallies();
  bool watches_tallies() const { return watching_lines_ > 0; }

 private:
  static Ask ask_of(WorkloadId id, const Workload& workload, Standing standing);
  Heads& heads_for(const Line& line) {
    if (line.shelved) return shelved_;
    return line.parked ? parked_ : awake_;
  }
  Heads::const_iterator first_unoffered() const {
    return offered_up_to_ ? parked_.upper_bound(offered_up_to_->head()) : parked_.begin();
  }
  void wake(Line& line);
  void stop_watching(Line& line);

  Lines lines_;
  Heads awake_;
  Heads parked_;
  Heads shelved_;
  size_t watching_lines_ = 0;
  const Line* offered_up_to_ = nullptr;
};

}  // namespace muster::engine
