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
#include "engine/placement/capacity_need.h"
#include "engine/quota/flavor_options.h"
#include "model/workload.h"

namespace muster::engine {

// One workload in the scheduling queue. The lesser entry goes first.
struct QueueEntry {
  bool is_new = true;         // work in progress goes before all new work
  bool is_increment = false;  // goes after the gangs of its priority
  int32_t priority = 0;
  Time created = {};
  const std::string* name = nullptr;
  WorkloadId id = WorkloadId::None;
  Duration max_stay = Duration::max();  // the longest that it could be in a reservation's way
  Duration requested_time = {};         // its time limit, within bounds
  Time due = kNever;

  bool operator<(const QueueEntry& other) const;
};

struct ByMaxStay {
  bool operator()(const QueueEntry& left, const QueueEntry& right) const {
    return left.max_stay != right.max_stay ? left.max_stay < right.max_stay : left < right;
  }
};

// Workloads that ask for the same, so that one refusal answers for all. If a reservation causes the
// refusal, it is that of the shortest workload that answers for all.
struct EquivalenceClass {
  absl::btree_set<QueueEntry> entries;
  absl::btree_set<QueueEntry, ByMaxStay> time_limited;  // the entries that have a `max_stay`
  std::vector<ShapeRef> shapes;
  std::optional<FlavorOptions> flavor_options;  // for the fewest members that may be admitted
  int64_t pods = 0;
  int32_t priority = 0;
  int32_t pod_priority = 0;        // the lowest possible if its workloads never preempt
  bool has_other_quorums = false;  // other members may do, at other charges

  bool has_reservation = false;
  bool is_inadmissible = false;
  bool is_infeasible = false;  // inadmissible until a node changes
  bool was_feasible = false;   // some node could hold a pod, at least at one time
  bool lacks_only_capacity = false;
  uint64_t last_requeue = 0;
  uint64_t passed_over_in = 0;    // the epoch in which it could get no reservation
  uint64_t victims_revision = 0;  // of the candidate index, at the last refusal
  std::vector<std::pair<std::shared_ptr<const PodCounts>, uint64_t>>
      watched_counts;  // with their fingerprints at the refusal
  // If there are any, the cluster must meet one before the class can start without victims.
  std::vector<CapacityNeed> unmet_needs;
  std::vector<NodeFit> fits;  // cached, one for each shape
  uint64_t fits_revision = 0;

  const QueueEntry& head() const { return *entries.begin(); }
  // Visits charges of which the class needs at least one. They are empty if that is not known.
  void for_each_least_charges(absl::FunctionRef<void(const Charges&)> visit) const;
};

// The pending workloads of one sub-queue, in equivalence classes that are ordered by the priority
// and age of their first workload.
//
// When that workload is refused, the whole class becomes inadmissible. A requeue visits the
// inadmissible classes in order, and each only when its turn comes. An infeasible class is visited
// by no requeue.
class ClassQueue {
  struct ClassKey {
    WorkloadId alone = WorkloadId::None;  // set, and nothing else, for a class of one workload
    ShapeRef shape = {};
    size_t count = 0;
    int32_t priority = 0;
    int32_t pod_priority = 0;
    std::optional<int> minimum = {};
    TopologyRequest topology_request = {};
    std::vector<ResourceQuotaUse> resource_quotas = {};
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
  // A workload's position in the queue. Its spec must keep its address until it is removed.
  struct Position {
    Classes::iterator class_iterator;
    QueueEntry entry;
    EquivalenceClass& equivalence_class() const { return class_iterator->second; }
  };

  enum class EntryKind {
    Shared,      // it has nothing yet, and shares a class with workloads that ask for the same
    Unique,      // its refusal says nothing about other workloads
    Reserved,    // the same, since it has a reservation
    InProgress,  // it is partly placed, or admitted, or its victims have left
  };

  Position add(WorkloadId id, const Workload& workload, EntryKind kind);
  void remove(const Position& position);
  bool empty() const { return classes_.empty(); }
  size_t size() const { return classes_.size(); }
  // The class of the first workload. The queue must not be empty.
  EquivalenceClass& first() const;
  // The same, but without increments, which block nobody in a strict queue. Null if there is none.
  EquivalenceClass* first_gang() const;

  template <typename Visit>
  void for_each_class(const Visit& visit) const {
    for (const auto& [class_key, equivalence_class] : classes_) visit(equivalence_class);
  }

  // Visits the inadmissible classes in order until `visit` returns false, without the infeasible
  // ones.
  void for_each_inadmissible(absl::FunctionRef<bool(const EquivalenceClass&)> visit) const;

  // Begins a requeue, which the calls of `next` carry on.
  void rewind() { visited_up_to_ = nullptr; }
  // The first class that is active, or that has not been tried since this requeue and should be
  // retried. Each inadmissible class costs a step, and the answer is null if the budget runs out.
  EquivalenceClass* next(uint64_t requeue, absl::FunctionRef<bool(EquivalenceClass&)> should_retry,
                         int64_t& budget);
  bool is_requeue_complete() const { return first_unvisited() == inadmissible_.end(); }
  EquivalenceClass* next_active() const {
    return active_.empty() ? nullptr : active_.begin()->second;
  }

  // The class becomes active again when one of the pod counts changes.
  void mark_inadmissible(EquivalenceClass& equivalence_class, uint64_t requeue,
                         const std::vector<std::shared_ptr<const PodCounts>>& pod_counts);
  void mark_infeasible(EquivalenceClass& equivalence_class);
  // Leaves the infeasible classes alone.
  void activate_inadmissible();
  void forget_unmet_needs();
  void activate_infeasible(absl::FunctionRef<bool(const EquivalenceClass&)> should_retry);
  // Returns whether any class became active.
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
