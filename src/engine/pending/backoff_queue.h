#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/pending/fair_order.h"
#include "engine/pending/sub_queue.h"
#include "engine/placement/placer.h"
#include "engine/quota/quota_forest.h"

namespace muster::engine {

// The sub-queues that *back off*. With thousands of busy queues, a look at each of them after every
// event would cost the square of their number. A sub-queue that backs off looks for no victims,
// and a requeue reaches it only when it is next in the order and what it needs is free.
//
// The usage of its own queue must not change meanwhile, since its place in the order rests on that.
class BackoffQueue {
 public:
  BackoffQueue(const QuotaForest& quotas, Placer& placer, const FairOrder& order)
      : quotas_(quotas), placer_(placer), order_(order) {}

  void add(SubQueue& sub_queue, Time now);
  void remove(SubQueue& sub_queue);
  // A sub-queue whose backoff is over by `time`; null if there is none.
  SubQueue* due_by(Time time) const;
  Time next_deadline() const { return ends_.empty() ? kNever : ends_.begin()->first; }

  // Begins a requeue, which the calls of `next` carry on.
  void rewind();
  // The next sub-queue whose need may be met, unless `rival` goes first. Null if there is none.
  SubQueue* next(const SortKey* rival);

 private:
  struct Before {
    bool operator()(const SortKey& left, const SortKey& right) const { return right > left; }
  };
  using Keys = std::multiset<SortKey, Before>;
  // Some quota of a cohort, and room for some pods. Either may be empty.
  struct Need {
    CellId cell = kNone;
    Amount amount = 0;
    CapacityNeed capacity = {};
    auto operator<=>(const Need&) const = default;
  };
  // The sub-queues that have a class with one Need.
  struct Line {
    Keys keys;
    Keys::iterator next = keys.end();
  };
  using Lines = std::map<Need, Line>;
  using Ends = std::multimap<Time, SubQueue*>;
  using Place = std::pair<Lines::iterator, Keys::iterator>;
  struct Places {
    Ends::iterator end;
    std::vector<Place> in_lines = {};
  };

  Duration pause_for(const SubQueue& sub_queue, Time now) const;
  std::optional<Charge> need_of_cohort(const Charges& charges) const;
  void line_up(SubQueue& sub_queue, const Charges& charges, const CapacityNeed& capacity);
  bool has_quota(const Need& need) const;
  bool is_open(const Lines::value_type& line) const;

  const QuotaForest& quotas_;
  Placer& placer_;
  const FairOrder& order_;
  Lines lines_;
  std::vector<Lines::iterator> open_lines_;  // those that the requeue has yet to go through
  Ends ends_;
  absl::flat_hash_map<const SubQueue*, Places> places_;
};

}  // namespace muster::engine
