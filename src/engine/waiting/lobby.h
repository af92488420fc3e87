#pragma once

#include <compare>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/allowance.h"
#include "engine/preemption/runners.h"
#include "engine/quota/treasury.h"
#include "engine/waiting/tournament.h"
#include "engine/waiting/wait_queue.h"

namespace muster::engine {

// All waiting work, and whose turn it is. Each queue has a lane, or one for each account where past
// usage counts. Work with no queue has one for each namespace, and entitled work has one in all.
//
// A lane that is crowded may spend only so much of each second on refusals. After that it is on the
// *bench*, where it is served only when nobody else is.
class Lobby {
  struct Lane : Contender {
    bool strict = false;
    WaitQueue lines = {};
    // No line could do with less than one of these, so the lane can be passed over at a glance.
    std::vector<Charges> least_asks = {};
    uint64_t last_offer = 0;  // that all its lines have had
    // No parked line could have quota then, so offers pass the lane by until its tree changes.
    std::optional<uint64_t> starved_at = {};
    Allowance refusals{50'000};
    bool is_benched = false;
    uint64_t bench_offer = 0;  // that is making its way through the lines meanwhile
  };

 public:
  // Lines in one lane.
  static constexpr size_t kCrowd = 1000;
  // Before any node is looked at.
  static constexpr int64_t kStepsPerRefusal = 50;

  struct Place {
    Lane* lane;
    WaitQueue::Place place;
    Line& line() const { return place.line(); }
  };

  Lobby(const Ledger& ledger, Treasury& treasury, const Runners& runners, const Settings& settings)
      : ledger_(ledger), treasury_(treasury), runners_(runners), settings_(settings) {}

  // `queue` is kNone for work that needs no admission.
  Place join(WorkloadId id, const Workload& workload, WaitQueue::Standing standing, QueueId queue);
  static void leave(const Place& place);
  // For when the queues change, after all their work has left.
  void forget_queues();
  // The first in the place's queue if that is strict, and it is another.
  static const std::string* blocked_by(const Place& place);

  // Another in its line that may fit in before a reservation where it does not; or None.
  static WorkloadId shorter_than(const Place& place);

  // Each lane that has work, and whether it is strict.
  void for_each_queue(absl::FunctionRef<void(const WaitQueue&, bool)> visit) const;
  // All that have no claim yet, in files within which none can start before another's turn.
  std::vector<std::vector<Ticket>> files() const;

  // Tells the parked lines that these nodes, or some quota or victims, are to be had.
  void offer(const NodeSet& freed);
  // Leaves the shelves alone.
  void wake_all();
  // Has the shelved lines tried again that these nodes, which are new or edited, are of use to.
  void wake_shelved(const NodeSet& changed);
  void wake_for_tallies();

  // Begins a series of calls of `next`, during which no workload may be destroyed.
  void begin_round(Time now);
  // The first workload that is worth trying; None if there is none.
  WorkloadId next();
  // Likewise, of the lanes on the bench in turn; or None, if the budget runs out.
  WorkloadId next_on_bench(int64_t& budget);
  bool bench_has_work() const;
  void park(const Place& place, bool lacks_only_room,
            const std::vector<std::shared_ptr<const Tally>>& tallies, int64_t steps);
  // Call it when a queue's use has changed within a round.
  void reorder_around(QueueId queue);

 private:
  using Key = std::pair<QueueId, std::string>;

  Lane& lane_for(QueueId queue, const Enrolment& enrolment);
  Lane& unqueued_lane(const std::string& key);
  Contender& branch_for(QueueId queue);
  Contender& branch_under(Contender& above, QueueId queue, const std::string& tab);
  void drop_idle_lanes();
  void clear_bench(bool wholly);
  static bool is_crowded(const Lane& lane);
  bool has_overspent(const Lane& lane) const;
  bool must_sit_out(Lane& lane);
  Line* offer_around(Lane& lane);
  bool suits_any_node(const Line& line, int64_t& steps) const;
  const Claim* best_in(Contender& branch);
  std::optional<Claim> claim_of(Lane& lane);
  std::optional<Claim> claim_of_branch(Contender& branch);
  void weigh_borrowing(const Lane& lane, Claim& claim);
  Line* next_in_strict_order(Lane& lane);
  Line* next_line(Lane& lane);
  void note_refusal_of_all(Lane& lane);
  uint64_t quota_revision(const Lane& lane) const;
  bool is_starved(const Lane& lane) const;
  bool is_within_reach(const Lane& lane, const Line& line) const;
  bool is_within_reach(const Lane& lane, int32_t priority, const Charges& charges) const;
  bool has_hope(const Lane& lane, Line& line);
  bool gains_room(const Lane& lane, Line& line) const;
  static void add_ask(Lane& lane, const Line& line);

  const Ledger& ledger_;
  Treasury& treasury_;
  const Runners& runners_;
  const Settings& settings_;

  std::map<Key, Lane> lanes_;
  // Only the trees that divide the cluster have branches. All other lanes are right below the top.
  Contender top_;
  std::map<Key, Contender> branches_;
  std::deque<Lane*> bench_;
  size_t lanes_kept_ = 0;  // when the idle ones were last dropped
  bool watches_tallies_ = false;
  Time now_ = {};

  uint64_t offer_ = 0;
  NodeSet on_offer_;  // all that was freed after the offer below
  uint64_t on_offer_since_ = 0;
};

}  // namespace muster::engine
