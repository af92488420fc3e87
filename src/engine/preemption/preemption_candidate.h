#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <tuple>
#include <utility>

#include "engine/quota/quota_forest.h"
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

// A workload's totals. `weight` sums `weight_of` over its pods, counting each shared claim once.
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

}  // namespace muster::engine
