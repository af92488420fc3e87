#pragma once

#include <cstdint>

#include <absl/container/flat_hash_map.h>

#include "engine/admission/admission_plan.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/node_set.h"
#include "engine/pending/sub_queue.h"
#include "engine/placement/placer.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/quota_tracker.h"

namespace muster::engine {

// Cheap tests of whether another attempt at an inadmissible class could succeed, like
// kube-scheduler's queueing hints. A wrong yes costs one attempt, but a wrong no would leave work
// waiting, so each test errs towards yes.
class RequeueHints {
 public:
  RequeueHints(const Ledger& ledger, Placer& placer, const QuotaTracker& quota_tracker,
               const CandidateIndex& candidates)
      : ledger_(ledger), placer_(placer), quota_tracker_(quota_tracker), candidates_(candidates) {}

  // For a requeue after nodes, quota or reserved capacity were freed.
  void on_freed(const NodeSet& nodes);
  // Forgets the freed nodes. A class that has not seen this requeue yet is retried without a test.
  void clear_freed_nodes(uint64_t requeue);

  // Whether freed nodes, freed quota or other victims could let the class start.
  bool should_retry(const SubQueue& sub_queue, EquivalenceClass& equivalence_class) const;
  // Records what the next `should_retry` compares with.
  void on_refusal(SubQueue& sub_queue, EquivalenceClass& equivalence_class,
                  const PlanResult& result);

  // Whether no class could have quota when that was last checked, and nothing has changed since.
  bool is_starved(const SubQueue& sub_queue) const;
  // Marks the sub-queue starved, and returns true, if even its least charges are out of reach.
  bool starve_by_least_charges(SubQueue& sub_queue) const;
  // The same by a look at each class, for when a requeue has gone through them all in vain.
  void starve_by_classes(SubQueue& sub_queue) const;

  // Whether the node, if it were empty, could hold one of the class's pods.
  bool could_use(NodeId node, const EquivalenceClass& equivalence_class) const;
  // Whether any node could. Adds the nodes that it looks at to `steps`.
  bool is_feasible(const EquivalenceClass& equivalence_class, int64_t& steps) const;

 private:
  uint64_t quota_revision(const SubQueue& sub_queue) const;
  bool could_have_quota(const SubQueue& sub_queue, const EquivalenceClass& equivalence_class) const;
  bool could_have_quota(const SubQueue& sub_queue, int32_t priority, const Charges& charges) const;
  bool may_fit(const EquivalenceClass& equivalence_class) const;
  bool is_like_blocked(const EquivalenceClass& equivalence_class) const;
  bool may_have_victims(QueueId queue, const EquivalenceClass& equivalence_class) const;
  bool fits_freed_node(QueueId queue, EquivalenceClass& equivalence_class) const;

  const Ledger& ledger_;
  Placer& placer_;
  const QuotaTracker& quota_tracker_;
  const CandidateIndex& candidates_;
  // The fewest pods of each shape that a reservation has blocked since anything was freed.
  absl::flat_hash_map<ShapeRef, int64_t> blocked_;
  NodeSet freed_nodes_;
  uint64_t freed_since_ = 0;  // `freed_nodes_` has all that was freed after this requeue
};

}  // namespace muster::engine
