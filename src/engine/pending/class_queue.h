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
#include "engine/quota/flavor_options.h"
#include "model/workload.h"

namespace muster::engine {

struct QueueEntry {
  bool is_new = true;         // work that has a claim already goes before all that has none
  bool is_increment = false;  // it goes after the gangs of its priority
  int32_t priority = 0;
  Time created = {};
  const std::string* name = nullptr;
  WorkloadId id = WorkloadId::None;
  Duration max_stay = Duration::max();  // the longest that it could be in a reservation's way
  Duration requested_time = {};         // that it asks for
  Time due = kNever;

  bool operator<(const QueueEntry& other) const;
};

struct ByMaxStay {
  bool operator()(const QueueEntry& left, const QueueEntry& right) const {
    return left.max_stay != right.max_stay ? left.max_stay < right.max_stay : left < right;
  }
};

// Workloads that ask for the same thing, so that one refusal answers for all. Where it is a
// reservation that holds them back, the refusal of the shortest does.
struct EquivalenceClass {
  absl::btree_set<QueueEntry> entries;
  absl::btree_set<QueueEntry, ByMaxStay> time_limited;  // those whose stay is
  std::vector<ShapeRef> shapes;
  std::optional<FlavorOptions> flavor_options;  // of the fewest members that may be admitted
  int64_t pods = 0;
  int32_t priority = 0;
  int32_t pod_priority = 0;        // the least there is, if it never preempts by that
  bool has_other_quorums = false;  // other members may do, at another price

  bool is_inadmissible = false;
  bool is_infeasible = false;  // parked until nodes change
  bool was_feasible = false;   // or once did
  bool lacks_only_capacity = false;
  uint64_t last_requeue = 0;
  uint64_t passed_over_in = 0;    // the timeline's epoch
  uint64_t victims_revision = 0;  // of victims, when it was refused
  std::vector<std::pair<std::shared_ptr<const PodCounts>, uint64_t>>
      watched_counts;         // with fingerprints
  std::vector<NodeFit> fits;  // of the shapes
  uint64_t fits_revision = 0;

  const QueueEntry& head() const { return *entries.begin(); }
};

// The waiting workloads of one queue, in order of priority and age.
//
// When the head of a line is refused, the whole line is parked. What is freed later is offered to
// the parked lines in turn, so those that come after it is used up are not tried at all. A line
// whose pods no node could hold even if it were empty is *shelved*, and hears of no offer.
class ClassQueue {
  struct ClassKey {
    WorkloadId alone = WorkloadId::None;  // when set, the rest is not
    ShapeRef shape = {};
    size_t count = 0;
    int32_t priority = 0;
    int32_t pod_priority = 0;
    std::optional<int> minimum = {};
    TopologyRequest wish = {};
    std::vector<ResourceQuotaUse> caps = {};
    std::vector<std::string> anchors = {};
    bool is_increment = false;
    std::vector<std::string> flavors = {};
    std::vector<std::string> waived = {};
    UsageLimits limits = {};
    auto operator<=>(const ClassKey&) const = default;
  };

  using Classes = std::map<ClassKey, EquivalenceClass>;
  using Heads = absl::btree_map<QueueEntry, EquivalenceClass*>;

 public:
  // A workload's place in the queue. The workload must stay where it is until it leaves.
  struct Position {
    Classes::iterator class_iterator;
    QueueEntry entry;
    EquivalenceClass& equivalence_class() const { return class_iterator->second; }
  };

  enum class EntryKind {
    Shared,
    Unique,      // its answer says nothing about other workloads
    InProgress,  // it is partly placed, or admitted, or room was cleared for it
  };

  Position add(WorkloadId id, const Workload& workload, EntryKind kind);
  void remove(const Position& position);
  bool empty() const { return classes_.empty(); }
  size_t size() const { return classes_.size(); }
  // The line that holds the first workload, of which there must be one.
  EquivalenceClass& first() const;
  // Likewise, but for increments, behind which nobody waits. Null if there is none.
  EquivalenceClass* first_gang() const;

  template <typename Visit>
  void for_each_class(const Visit& visit) const {
    for (const auto& [class_key, equivalence_class] : classes_) visit(equivalence_class);
  }

  // In order, until it returns false. Not those on the shelf.
  void for_each_inadmissible(absl::FunctionRef<bool(const EquivalenceClass&)> visit) const;

  // Begins the calls of `next` for one offer.
  void rewind() { visited_up_to_ = nullptr; }
  // The first line that is awake, or has hope and has not been tried since this offer was made.
  // Each parked line costs a step, and the answer is null if the budget runs out.
  EquivalenceClass* next(uint64_t requeue, absl::FunctionRef<bool(EquivalenceClass&)> should_retry,
                         int64_t& budget);
  bool is_requeue_complete() const { return first_unvisited() == inadmissible_.end(); }
  EquivalenceClass* next_active() const {
    return active_.empty() ? nullptr : active_.begin()->second;
  }

  // The line wakes when one of the tallies changes.
  void mark_inadmissible(EquivalenceClass& equivalence_class, uint64_t requeue,
                         const std::vector<std::shared_ptr<const PodCounts>>& pod_counts);
  void mark_infeasible(EquivalenceClass& equivalence_class);
  // Leaves the shelf alone.
  void activate_inadmissible();
  void activate_infeasible(absl::FunctionRef<bool(const EquivalenceClass&)> should_retry);
  // Returns whether any line woke.
  bool activate_on_pod_count_changes();
  bool watches_pod_counts() const { return watching_classes_ > 0; }

 private:
  static ClassKey key_of(WorkloadId id, const Workload& workload, EntryKind kind);
  Heads& heads_for(const EquivalenceClass& equivalence_class) {
    if (equivalence_class.is_infeasible) return infeasible_;
    return equivalence_class.is_inadmissible ? inadmissible_ : active_;
  }
  Heads::const_iterator first_unvisited() const {
    return visited_up_to_ ? inadmissible_.upper_bound(visited_up_to_->head())
                          : inadmissible_.begin();
  }
  void activate(EquivalenceClass& equivalence_class);
  void stop_watching(EquivalenceClass& equivalence_class);

  Classes classes_;
  Heads active_;
  Heads inadmissible_;
  Heads infeasible_;
  size_t watching_classes_ = 0;
  const EquivalenceClass* visited_up_to_ = nullptr;
};

}  // namespace muster::engine
