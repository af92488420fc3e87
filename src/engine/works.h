#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "engine/preemption/runners.h"
#include "engine/quota/queue_nodes.h"
#include "engine/refusal.h"
#include "engine/waiting/lobby.h"
#include "model/serial_hash.h"

namespace muster::engine {

// How long a pod may outstay its grace period before it counts as stuck.
inline constexpr Duration kPatience = std::chrono::minutes(1);

struct Setback {
  Blocker cause;
  Duration pause;
  Time until;
  bool is_chronic = false;  // the pause has stopped growing
};

// Room and quota that are being cleared for a workload. Its holds share their nodes with the
// victims.
struct Promise {
  Charges charges = {};
  std::vector<PodId> awaited = {};
  Time made = {};
  Time expected = {};
  Time deadline = kNever;
  bool ripe = false;
};

// Priority, reclaiming and fairness are each free of loops, but together they can go round in
// three. So a workload that keeps being evicted after evicting others must wait to evict again:
// until the demand has changed, and for a pause that doubles.
struct Restraint {
  uint64_t demand = 0;
  Time until = {};
  int reversals = 0;
  bool has_preempted = false;
  bool holds = false;
};

// A workload, and what the engine has done about it.
struct Work {
  Workload spec;
  WorkloadId id = WorkloadId::None;
  absl::btree_map<int, SlotId> holds = {};  // by rank
  std::optional<Lobby::Place> place = {};
  std::unique_ptr<Setback> setback = {};

  std::unique_ptr<Admission> admission = {};
  std::unique_ptr<Promise> promise = {};
  std::unique_ptr<Holding> holding = {};
  std::unique_ptr<Eviction> eviction = {};
  Restraint restraint = {};
  Boxed<Restraint> growth_restraint = {};  // which its new increments inherit
  Boxed<Refusal> obstacle = {};            // to a later step; it stands until the cluster changes
  std::optional<Runner> runner = {};
  QueueNodes::Use nodes = {};
  Time since = kNever;  // when it got its nodes
  Time waits_since = {};
  Time ends = kNever;
  Time broken_since = kNever;
  Start start = Start::Immediate;

  bool recorded = false;              // the world knows of its admission
  bool outgrown = false;              // its spec has changed since that
  bool has_unreturned_quota = false;  // it has shrunk, and its record does not say so yet
  bool waiting = false;
  bool is_untouched = false;  // it is in line, and has nothing yet
  bool to_review = false;
  bool replan = false;      // at its review
  bool could_grow = false;  // at its last review
  int regroupings = 0;      // that it has asked for since it was last served

  bool needs_admission() const { return spec.enrolment && !admission; }
  bool may_grow() const { return since != kNever && !eviction; }
};

// Every workload, and the slot of every pod.
class Works {
 public:
  struct Pod {
    SlotId slot = kNone;
    bool backfilled = false;
    bool is_service = false;
    bool stuck = false;  // it was expected to leave, and did not
    WorkloadId workload = WorkloadId::None;
    Duration grace_period = {};
    Time since = kNever;
  };

  explicit Works(const Ledger& ledger) : ledger_(ledger) {}

  // Null for what does not exist.
  Work* find(WorkloadId id);
  const Work* find(WorkloadId id) const;
  const Slot* slot_of(PodId pod) const;

  bool is_service(PodId pod) const;
  WorkloadId owner_of(const Slot& slot) const;
  // Of its pod's slot or its hold; kNone if it has neither.
  NodeId node_of(const Work& work, const Member& member) const;

  // Null unless the work is an increment of a gang that still has members.
  const Work* gang_of(const Work& work) const {
    return work.spec.is_increment() ? find(work.spec.gang) : nullptr;
  }
  auto increments_of(WorkloadId gang) const {
    return std::ranges::subrange(increments.lower_bound({gang, WorkloadId::None}),
                                 increments.upper_bound({gang, WorkloadId{UINT64_MAX}})) |
           std::views::values;
  }
  bool has_running_increments(WorkloadId gang) const;

  // Of an accelerator, that its pods and its increments have, here or in another cluster.
  Amount thousandths_of(const Work& work) const;
  // Adds the same, for victims that may share claims.
  void count_accelerators(const Work& work, AcceleratorCount& count) const;

  template <typename Visit>
  void for_each_slot(const Work& work, const Visit& visit) const {
    for (const auto& [rank, slot] : work.holds) visit(slot);
    work.spec.root.for_each_member([&](const Member& member) {
      const auto pod = pods.find(member.pod);
      if (pod != pods.end() && pod->second.slot != kNone) visit(pod->second.slot);
    });
  }

  absl::flat_hash_map<PodId, Pod, SerialHash> pods;
  absl::node_hash_map<WorkloadId, Work, SerialHash> all;
  absl::btree_set<std::pair<WorkloadId, WorkloadId>> increments;  // each after its gang
  absl::btree_set<WorkloadId> guests;                             // those that end at will

 private:
  const Ledger& ledger_;
};

}  // namespace muster::engine
