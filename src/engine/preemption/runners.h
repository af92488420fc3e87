#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>

#include "engine/quota/treasury.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

struct Work;

// What a set of victims costs. The lesser is preferred.
struct Loss {
  int broken_budgets = 0;
  int64_t worth = INT64_MIN;  // the highest
  double work = 0;            // weight times milliseconds
  size_t victims = 0;
  int64_t weight = 0;

  Loss& operator+=(const Loss& other);
  auto operator<=>(const Loss&) const = default;
};

// What one pod loses in each moment: thousandths of an accelerator, or else whole cores.
int64_t weight_of(const PodShape& shape);

struct Size {
  int64_t pods = 0;
  int64_t weight = 0;
  Amount thousandths = 0;  // of an accelerator
};

Size size_of(const Workload& workload);

// A workload that could be evicted, or lose the room that it was promised.
struct Runner {
  // What an eviction costs besides the work that was not saved.
  static constexpr Duration kRestart = std::chrono::minutes(5);

  int32_t priority = 0;
  WorkloadId gang = WorkloadId::None;  // of an increment
  int64_t weight = 0;
  Checkpoints checkpoints = {};
  Time since = {};
  WorkloadId id = WorkloadId::None;

  QueueId queue = kNone;
  // Its queue is guaranteed nothing that it asks for, so it is a borrower whatever it holds.
  bool has_no_quota = false;
  int32_t pod_priority = 0;
  const Work* work = nullptr;
  const Charges* charges = nullptr;
  int64_t pods = 0;
  Amount thousandths = 0;  // of an accelerator

  int64_t worth() const { return 2 * int64_t{priority} + (gang == WorkloadId::None ? 1 : 0); }
  Duration unsaved(Time now) const { return now - checkpoints.last(since, now); }
  Loss loss(Time now) const {
    const Duration time = unsaved(now) + kRestart;
    return {0, worth(), static_cast<double>(weight) * static_cast<double>(time.count()), 1, weight};
  }

  // Among those of one worth and weight that have no interval, this is the order of their loss.
  bool operator<(const Runner& other) const {
    const auto key = [](const Runner& one, const Runner& two) {
      return std::tuple(one.worth(), one.weight, one.checkpoints.interval,
                        std::max(two.since, two.checkpoints.stamped), two.id);
    };
    return key(*this, other) < key(other, *this);
  }
  bool operator==(const Runner&) const = default;
};

// Orders runners by their loss, and then the newest first.
struct Cheaper {
  Time now;

  bool operator()(const Runner* left, const Runner* right) const {
    if (left->worth() != right->worth()) return left->worth() < right->worth();
    return std::pair(left->loss(now).work, right->id) < std::pair(right->loss(now).work, left->id);
  }
};

// All such workloads, in order within each queue, with cheap bounds on who could evict any.
class Runners {
 public:
  explicit Runners(Treasury& treasury) : treasury_(treasury) {}

  void add(const Runner& runner);
  void remove(const Runner& runner);
  const absl::btree_set<Runner>& in(QueueId queue) const;
  // Of a leaf or a root.
  bool has_work_without_quota(QueueId queue) const;
  bool may_be_borrower(const Runner& runner) const;

  // The one with the least loss of those that are accepted; null if none is.
  const Runner* cheapest_in(QueueId queue, Time now,
                            absl::FunctionRef<bool(const Runner&)> accepts) const;

  // Goes up when a search for victims that failed for a workload of this queue might now succeed.
  uint64_t prospects(QueueId queue) const;
  // For when room was freed beside a runner.
  void improve_prospects(const Runner& runner);

  // If these are false, `Rights` would allow no victim. The first is for the rules between work
  // with a queue and work with none, and the second for those among queues.
  bool may_yield_to(QueueId queue, int32_t pod_priority, bool is_within_quota = true) const;
  bool may_yield_quota_to(QueueId queue, int32_t priority, const Charges& charges) const;

 private:
  using Counts = absl::btree_map<int32_t, int>;

  struct Field {
    absl::btree_set<Runner> runners = {};
    int without_quota = 0;
    uint64_t prospects = 0;
    uint64_t rival_prospects = 0;  // of a root: for all queues below it
  };

  Field& field(QueueId queue);
  void count(const Runner& runner, int sign);
  std::optional<Charges> less_own_victims(QueueId queue, int32_t priority, Charges charges) const;
  bool has_claim(QueueId queue, const Charges& charges) const;

  Treasury& treasury_;
  std::vector<Field> fields_ = std::vector<Field>(1);  // the first is for work with no queue
  Counts queued_pod_priorities_;
  Counts unqueued_pod_priorities_;
};

}  // namespace muster::engine
