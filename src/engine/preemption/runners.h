#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/quota/treasury.h"
#include "model/settings.h"
#include "model/workload.h"

namespace muster::engine {

struct Work;

// A workload that could be evicted. The lesser is the smaller loss.
struct Runner {
  int32_t priority = 0;
  bool spare = false;
  Amount accelerators = 0;
  Time since = {};
  WorkloadId id = WorkloadId::None;

  QueueId queue = kNone;
  int32_t pod_priority = 0;
  const Work* work = nullptr;
  const Charges* charges = nullptr;
  int64_t pods = 0;

  int64_t worth() const { return 2 * int64_t{priority} + (spare ? 0 : 1); }

  bool operator<(const Runner& other) const {
    return std::tie(priority, other.spare, accelerators, other.since, other.id) <
           std::tie(other.priority, spare, other.accelerators, since, id);
  }
  bool operator==(const Runner&) const = default;
};

// All such workloads, in order within each queue, with cheap bounds on who could evict any.
class Runners {
 public:
  explicit Runners(Treasury& treasury) : treasury_(treasury) {}

  void add(const Runner& runner);
  void remove(const Runner& runner);
  const absl::btree_set<Runner>& in(QueueId queue) const;

  // Goes up when a search for victims that failed for a workload of this queue might now succeed.
  uint64_t prospects(QueueId queue) const;
  // For when room was freed beside a runner.
  void improve_prospects(const Runner& runner);

  // If these are false, no search for victims would find one.
  bool may_yield_to(QueueId queue, int32_t pod_priority) const;
  bool may_yield_quota_to(QueueId queue, int32_t priority, const Charges& charges) const;

 private:
  using Counts = absl::btree_map<int32_t, int>;

  struct Field {
    absl::btree_set<Runner> runners = {};
    uint64_t prospects = 0;
    uint64_t rival_prospects = 0;  // of a root: for all queues below it
  };

  Field& field(QueueId queue);
  Charges less_own_victims(QueueId queue, int32_t priority, Charges charges) const;
  bool has_claim(QueueId queue, const Charges& charges) const;

  Treasury& treasury_;
  std::vector<Field> fields_ = std::vector<Field>(1);  // the first is for work with no queue
  Counts queued_pod_priorities_;
  Counts unqueued_pod_priorities_;
};

}  // namespace muster::engine
