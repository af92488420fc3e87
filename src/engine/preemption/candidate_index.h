#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/quota_tracker.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

struct WorkloadInfo;

// The cost of evicting a set of victims. Costs compare field by field, and the lower is preferred.
struct PreemptionCost {
  int violated_budgets = 0;
  int64_t rank = INT64_MIN;  // the highest among the victims
  double lost_work = 0;      // weight times milliseconds
  size_t victims = 0;
  int64_t weight = 0;

  PreemptionCost& operator+=(const PreemptionCost& other);
  auto operator<=>(const PreemptionCost&) const = default;
};

// How much one pod's lost time weighs: its thousandths of an accelerator, or else its whole cores.
int64_t weight_of(const PodShape& shape);

struct WorkloadSize {
  int64_t pods = 0;
  int64_t weight = 0;
  Amount thousandths = 0;  // of an accelerator
};

WorkloadSize size_of(const Workload& workload);

// A workload that could be evicted, or could lose capacity that is being cleared for it.
struct PreemptionCandidate {
  // The time that an eviction costs on top of the unsaved work.
  static constexpr Duration kRestart = std::chrono::minutes(5);

  int32_t priority = 0;
  WorkloadId gang = WorkloadId::None;  // set for an increment
  int64_t weight = 0;
  Checkpoints checkpoints = {};
  Time started_at = {};
  WorkloadId id = WorkloadId::None;

  QueueId queue = kNone;
  // Its queue has no quota for anything that it requests, so it counts as a borrower whatever it
  // uses.
  bool has_no_quota = false;
  int32_t pod_priority = 0;
  const WorkloadInfo* workload = nullptr;
  const Charges* charges = nullptr;
  int64_t pods = 0;
  Amount thousandths = 0;  // of an accelerator

  // Orders by priority, and an increment before a gang of the same priority.
  int64_t rank() const { return 2 * int64_t{priority} + (gang == WorkloadId::None ? 1 : 0); }
  Duration unsaved(Time now) const { return now - checkpoints.last(started_at, now); }
  PreemptionCost cost(Time now) const {
    const Duration time = unsaved(now) + kRestart;
    return {0, rank(), static_cast<double>(weight) * static_cast<double>(time.count()), 1, weight};
  }

  // Among candidates of equal rank and weight that have no checkpoint interval, this is the order
  // of their cost.
  bool operator<(const PreemptionCandidate& other) const {
    const auto key = [](const PreemptionCandidate& one, const PreemptionCandidate& two) {
      return std::tuple(one.rank(), one.weight, one.checkpoints.interval,
                        std::max(two.started_at, two.checkpoints.stamped), two.id);
    };
    return key(*this, other) < key(other, *this);
  }
  bool operator==(const PreemptionCandidate&) const = default;
};

// Orders candidates by cost, and then the newest first.
struct ByPreemptionCost {
  Time now;

  bool operator()(const PreemptionCandidate* left, const PreemptionCandidate* right) const {
    if (left->rank() != right->rank()) return left->rank() < right->rank();
    return std::pair(left->cost(now).lost_work, right->id) <
           std::pair(right->cost(now).lost_work, left->id);
  }
};

// All preemption candidates, sorted within each queue, with cheap tests of whether a workload could
// evict any of them.
class CandidateIndex {
 public:
  explicit CandidateIndex(QuotaTracker& quota_tracker) : quota_tracker_(quota_tracker) {}

  void add(const PreemptionCandidate& candidate);
  void remove(const PreemptionCandidate& candidate);
  const absl::btree_set<PreemptionCandidate>& in(QueueId queue) const;
  // `queue` must be a leaf or a root.
  bool has_work_without_quota(QueueId queue) const;
  bool may_be_borrower(const PreemptionCandidate& candidate) const;

  // The accepted candidate with the lowest cost, or null if none is accepted.
  const PreemptionCandidate* cheapest_in(
      QueueId queue, Time now, absl::FunctionRef<bool(const PreemptionCandidate&)> accepts) const;

  // Increases whenever a victim search that failed for a workload of this queue might now succeed.
  uint64_t revision(QueueId queue) const;
  // Call this when capacity was freed on the candidate's nodes.
  void mark_changed(const PreemptionCandidate& candidate);

  // If these are false, `PreemptionRules` would allow no victim. The first covers the rules that
  // involve work with no queue, and the second the rules among queues.
  bool may_have_victims(QueueId queue, int32_t pod_priority, bool is_within_quota = true) const;
  bool may_have_quota_victims(QueueId queue, int32_t priority, const Charges& charges) const;

 private:
  using Counts = absl::btree_map<int32_t, int>;

  struct QueueState {
    absl::btree_set<PreemptionCandidate> candidates = {};
    int without_quota = 0;
    uint64_t revision = 0;
    uint64_t tree_revision = 0;  // kept for a root, and applies to every queue below it
  };

  QueueState& state_of(QueueId queue);
  void count(const PreemptionCandidate& candidate, int sign);
  std::optional<Charges> less_own_victims(QueueId queue, int32_t priority, Charges charges) const;
  bool may_reclaim(QueueId queue, const Charges& charges) const;

  QuotaTracker& quota_tracker_;
  std::vector<QueueState> queues_ =
      std::vector<QueueState>(1);  // index 0 is for work with no queue, and queue N is at N + 1
  Counts queued_pod_priorities_;
  Counts unqueued_pod_priorities_;
};

}  // namespace muster::engine
