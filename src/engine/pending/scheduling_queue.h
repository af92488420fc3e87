#pragma once

#include <compare>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/pending/class_queue.h"
#include "engine/pending/fair_order.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/quota_tracker.h"
#include "engine/step_rate_limiter.h"
#include "model/settings.h"

namespace muster::engine {

// All waiting work, and whose turn it is. Each queue has a lane, or one for each account where past
// usage counts. Work with no queue has one for each namespace, and entitled work has one in all.
//
// A lane that is crowded may spend only so much of each second on refusals. After that it is on the
// *bench*, where it is served only when nobody else is.
class SchedulingQueue {
  struct SubQueue : OrderNode {
    bool strict = false;
    ClassQueue classes = {};
    // No line could do with less than one of these, so the lane can be passed over at a glance.
    std::vector<Charges> least_asks = {};
    uint64_t last_offer = 0;  // that all its lines have had
    // No parked line could have quota then, so offers pass the lane by until its tree changes.
    std::optional<uint64_t> starved_at = {};
    StepRateLimiter refusals{50'000};
    bool is_throttled = false;
    uint64_t bench_offer = 0;  // that is making its way through the lines meanwhile
  };

 public:
  // Lines in one lane.
  static constexpr size_t kMaxUnthrottledClasses = 1000;
  // Before any node is looked at.
  static constexpr int64_t kStepsPerRefusal = 50;

  struct QueueHandle {
    SubQueue* sub_queue;
    ClassQueue::Position position;
    EquivalenceClass& equivalence_class() const { return position.equivalence_class(); }
  };

  SchedulingQueue(const Ledger& ledger, QuotaTracker& quota_tracker,
                  const CandidateIndex& candidate_index, const Settings& settings)
      : ledger_(ledger),
        quota_tracker_(quota_tracker),
        candidate_index_(candidate_index),
        settings_(settings) {}

  // `queue` is kNone for work that needs no admission.
  QueueHandle add(WorkloadId id, const Workload& workload, ClassQueue::EntryKind kind,
                  QueueId queue);
  static void remove(const QueueHandle& queue_handle);
  // For when the queues change, after all their work has left.
  void remove_queues();
  // The first in the place's queue if that is strict, and it is another.
  static const std::string* blocked_by(const QueueHandle& queue_handle);

  // Another in its line that may fit in before a reservation where it does not; or None.
  static WorkloadId shorter_in_class(const QueueHandle& queue_handle);

  // Each lane that has work, and whether it is strict.
  void for_each_queue(absl::FunctionRef<void(const ClassQueue&, bool)> visit) const;
  // All that have no claim yet, in files within which none can start before another's turn.
  std::vector<std::vector<QueueEntry>> ordered_sequences() const;

  // Tells the parked lines that these nodes, or some quota or victims, are to be had.
  void requeue_inadmissible(const NodeSet& freed);
  // Leaves the shelves alone.
  void activate_inadmissible();
  // Has the shelved lines tried again that these nodes, which are new or edited, are of use to.
  void activate_infeasible(const NodeSet& changed);
  void activate_on_pod_count_changes();

  // Begins a series of calls of `next`, during which no workload may be destroyed.
  void begin_cycle(Time now);
  // The first workload that is worth trying; None if there is none.
  WorkloadId next();
  // Likewise, of the lanes on the bench in turn; or None, if the budget runs out.
  WorkloadId next_throttled(int64_t& budget);
  bool has_throttled_work() const;
  void mark_inadmissible(const QueueHandle& queue_handle, bool lacks_only_room,
                         const std::vector<std::shared_ptr<const PodCounts>>& pod_counts,
                         int64_t steps);
  // Call it when a queue's use has changed within a round.
  void reorder_around(QueueId queue);

 private:
  using Key = std::pair<QueueId, std::string>;

  SubQueue& lane_for(QueueId queue, const QueueBinding& binding);
  SubQueue& unqueued_lane(const std::string& key);
  OrderNode& branch_for(QueueId queue);
  OrderNode& branch_under(OrderNode& above, QueueId queue, const std::string& tab);
  void drop_idle_lanes();
  void clear_bench(bool wholly);
  static bool is_crowded(const SubQueue& sub_queue);
  bool has_overspent(const SubQueue& sub_queue) const;
  bool must_sit_out(SubQueue& sub_queue);
  EquivalenceClass* offer_around(SubQueue& sub_queue);
  bool suits_any_node(const EquivalenceClass& equivalence_class, int64_t& steps) const;
  const SortKey* best_in(OrderNode& branch);
  std::optional<SortKey> claim_of(SubQueue& sub_queue);
  std::optional<SortKey> claim_of_branch(OrderNode& branch);
  void weigh_borrowing(const SubQueue& sub_queue, SortKey& claim);
  EquivalenceClass* next_in_strict_order(SubQueue& sub_queue);
  EquivalenceClass* next_line(SubQueue& sub_queue);
  void note_refusal_of_all(SubQueue& sub_queue);
  uint64_t quota_revision(const SubQueue& sub_queue) const;
  bool is_starved(const SubQueue& sub_queue) const;
  bool is_within_reach(const SubQueue& sub_queue, const EquivalenceClass& equivalence_class) const;
  bool is_within_reach(const SubQueue& sub_queue, int32_t priority, const Charges& charges) const;
  bool has_hope(const SubQueue& sub_queue, EquivalenceClass& equivalence_class);
  bool gains_room(const SubQueue& sub_queue, EquivalenceClass& equivalence_class) const;
  static void add_ask(SubQueue& sub_queue, const EquivalenceClass& equivalence_class);

  const Ledger& ledger_;
  QuotaTracker& quota_tracker_;
  const CandidateIndex& candidate_index_;
  const Settings& settings_;

  std::map<Key, SubQueue> sub_queues_;
  // Only the trees that divide the cluster have branches. All other lanes are right below the top.
  OrderNode top_;
  std::map<Key, OrderNode> branches_;
  std::deque<SubQueue*> bench_;
  size_t lanes_kept_ = 0;  // when the idle ones were last dropped
  bool watches_tallies_ = false;
  Time now_ = {};

  uint64_t offer_ = 0;
  NodeSet on_offer_;  // all that was freed after the offer below
  uint64_t on_offer_since_ = 0;
};

}  // namespace muster::engine
