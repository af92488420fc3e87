#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "engine/ledger/ledger.h"
#include "engine/workload_info.h"
#include "model/serial_hash.h"

namespace muster::engine {

// Every workload, the slot and the owner of every pod, and the workloads that are due to be
// reconciled.
class WorkloadStore {
 public:
  // A pod that has a slot, or is a member of a workload, or both.
  struct PodInfo {
    SlotId slot = kNone;
    bool backfilled = false;
    bool is_service = false;
    bool stuck = false;  // it was expected to leave, and did not
    WorkloadId workload = WorkloadId::None;
    Duration grace_period = {};
    Time since = kNever;  // when it started
  };

  // Both are in hash order, which no decision may depend on.
  using Workloads = absl::node_hash_map<WorkloadId, WorkloadInfo, SerialHash>;
  using Pods = absl::flat_hash_map<PodId, PodInfo, SerialHash>;

  explicit WorkloadStore(const Ledger& ledger) : ledger_(ledger) {}

  // Returns the workload, which keeps its address until it is erased, and whether it was added.
  std::pair<WorkloadInfo&, bool> find_or_add(WorkloadId id);
  void set_spec(WorkloadInfo& workload, Workload spec);
  void erase(const WorkloadInfo& workload);
  // Null if there is no such workload.
  WorkloadInfo* find(WorkloadId id);
  const WorkloadInfo* find(WorkloadId id) const;
  const Workloads& all() const { return workloads_; }
  std::vector<WorkloadId> sorted_ids() const;

  PodInfo& find_or_add_pod(PodId id) { return pods_[id]; }
  void erase_pod(PodId id) { pods_.erase(id); }
  // Null if there is no such pod.
  PodInfo* find_pod(PodId id);
  const PodInfo* find_pod(PodId id) const;
  // The pod must exist.
  PodInfo& pod(PodId id) { return pods_.at(id); }
  const PodInfo& pod(PodId id) const { return pods_.at(id); }
  const Pods& pods() const { return pods_; }
  bool is_service(PodId id) const;
  Duration longest_grace_period(std::span<const PodId> ids) const;
  // When the first member's pod started; kNever if none has.
  Time first_pod_start(const WorkloadInfo& workload) const;

  // Null if the pod has no slot.
  const Slot* slot_of(PodId pod) const;
  WorkloadId owner_of(const Slot& slot) const;
  // The node of the member's pod, or else of its hold; kNone if it has neither.
  NodeId node_of(const WorkloadInfo& workload, const Member& member) const;
  // `node_of` for one workload, in the form that the Placer takes.
  auto member_nodes(const WorkloadInfo& workload) const {
    return [this, &workload](const Member& member) { return node_of(workload, member); };
  }
  // Visits the workload's holds, and then the slots of its pods.
  template <typename Visit>
  void for_each_slot(const WorkloadInfo& workload, const Visit& visit) const {
    for (const auto& [rank, slot] : workload.holds) visit(slot);
    workload.spec.root.for_each_member([&](const Member& member) {
      if (const PodInfo* info = find_pod(member.pod); info && info->slot != kNone)
        visit(info->slot);
    });
  }

  // Null unless the workload is an increment of a gang that still has members.
  const WorkloadInfo* gang_of(const WorkloadInfo& workload) const {
    return workload.spec.is_increment() ? find(workload.spec.gang) : nullptr;
  }
  auto increments_of(WorkloadId gang) const {
    return std::ranges::subrange(increments_.lower_bound({gang, WorkloadId::None}),
                                 increments_.upper_bound({gang, WorkloadId{UINT64_MAX}})) |
           std::views::values;
  }
  bool has_increments() const { return !increments_.empty(); }
  bool has_running_increments(WorkloadId gang) const;

  // Guests are backfilled workloads that are evicted as soon as a reservation needs their nodes.
  const absl::btree_set<WorkloadId>& guests() const { return guests_; }
  void set_guest(WorkloadId id, bool is_guest);

  // The workloads whose expected end may be no more than an estimate.
  const absl::btree_set<WorkloadId>& with_guessed_ends() const { return with_guessed_ends_; }
  void set_end_guessed(WorkloadId id, bool is_guessed);

  // The thousandths of an accelerator that the workload and its increments have, here or in
  // another cluster.
  Amount eviction_cost(const WorkloadInfo& workload) const;
  // Adds the same accelerators to a count, for several victims that may share claims.
  void count_accelerators(const WorkloadInfo& workload, AcceleratorCount& count) const;

  // Has the workload reconciled before the next attempt. An unknown id is ignored.
  void mark_dirty(WorkloadId id);
  void mark_dirty(WorkloadInfo& workload);
  // As `mark_dirty`, and the workload first gives up the slots whose binds have not begun.
  void mark_for_replan(WorkloadId id);
  void mark_increments_dirty(WorkloadId gang);
  bool has_dirty() const { return !dirty_.empty(); }
  // The dirty workloads in the order of marking, but with increments last: an increment depends on
  // the state of its gang, and takes the quota that no record names. Some ids may be of erased
  // workloads. The caller clears each `is_dirty`.
  std::vector<WorkloadId> take_dirty();

 private:
  const Ledger& ledger_;
  Workloads workloads_;
  Pods pods_;
  absl::btree_set<std::pair<WorkloadId, WorkloadId>> increments_;  // gang, then increment
  absl::btree_set<WorkloadId> guests_;
  absl::btree_set<WorkloadId> with_guessed_ends_;
  std::vector<WorkloadId> dirty_;
};

}  // namespace muster::engine
