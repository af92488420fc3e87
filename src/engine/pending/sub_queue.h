#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/pending/class_queue.h"
#include "engine/pending/order_node.h"
#include "engine/quota/quota_forest.h"
#include "engine/step_rate_limiter.h"

namespace muster::engine {

// The pending workloads of one tenant: a queue, or one account or usage limit within a queue, or a
// namespace's work without a queue. All work that is in progress shares one more sub-queue.
struct SubQueue : OrderNode {
  bool strict = false;  // StrictFIFO: no workload may pass the first gang
  ClassQueue classes = {};

  // Every class needs at least one of these, so that one test can rule the whole sub-queue out.
  std::vector<Charges> least_charges = {};
  uint64_t last_requeue = 0;  // the last one that all classes have seen
  // The quota revision at which no inadmissible class could have quota. Requeues skip the sub-queue
  // until that revision changes.
  std::optional<uint64_t> starved_at = {};

  bool is_listed = false;  // among those that each requeue visits
  bool is_backing_off = false;
  bool is_owed_requeue = false;  // it may not back off again before the next one
  bool is_owed_retry = false;    // all its classes are tried when its backoff ends

  StepRateLimiter refusal_budget{50'000};
  bool is_throttled = false;
  uint64_t throttled_requeue = 0;  // the one that is going through the classes while throttled

  bool is_unused() const { return classes.empty() && !is_listed && !is_backing_off; }
  // Updates `least_charges` for a class, which must have flavor options.
  void add_least_charges(const EquivalenceClass& equivalence_class);
};

// A workload's position in the SchedulingQueue. It is valid until `remove`.
struct QueueHandle {
  SubQueue* sub_queue;
  ClassQueue::Position position;

  const QueueEntry& entry() const { return position.entry; }
  EquivalenceClass& equivalence_class() const { return position.equivalence_class(); }
  // The name of the gang that is ahead of the workload in a strict queue; null if none is.
  const std::string* blocked_by() const;
  // Another workload of the class that may end before a reservation where this one would not; or
  // None.
  WorkloadId shorter_in_class() const;
  void remove() const;
};

}  // namespace muster::engine
