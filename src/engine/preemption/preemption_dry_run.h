#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/transaction.h"
#include "engine/preemption/disruption_tracker.h"
#include "engine/preemption/preemption_rules.h"
#include "engine/reservations/reservation_mask.h"

namespace muster::engine {

// A candidate that a dry run has evicted.
struct Victim {
  const PreemptionCandidate* candidate = nullptr;
  PreemptionRules::VictimQuota quota = {};
  Eviction::Cause cause = Eviction::Cause::Priority;
  absl::InlinedVector<std::pair<SlotId, NodeId>, 1> slots = {};
  // Evicted with it, but not listed as victims themselves.
  std::vector<const WorkloadInfo*> increments = {};
};

// The ledger and the quota as they would be without some victims. Everything is restored on
// destruction.
class PreemptionDryRun {
 public:
  PreemptionDryRun(Ledger& ledger, QuotaForest& quotas, const WorkloadStore& workloads,
                   PreemptionRules& rules, DisruptionTracker& disruptions,
                   const ReservationMask& mask)
      : ledger_(ledger),
        quotas_(quotas),
        workloads_(workloads),
        rules_(rules),
        disruptions_(disruptions),
        mask_(mask),
        transaction_(ledger) {}
  PreemptionDryRun(const PreemptionDryRun&) = delete;
  PreemptionDryRun& operator=(const PreemptionDryRun&) = delete;
  ~PreemptionDryRun();

  // Treats the node's leaving pods as gone, for the rest of the dry run.
  void clear_leaving(NodeId node);
  const std::vector<std::pair<PodId, NodeId>>& cleared() const { return cleared_; }

  // Whether a reservation already counts on the candidate's capacity.
  bool is_reserved(const PreemptionCandidate& candidate) const;
  // Evicts the candidate, unless the rules forbid that in the current state.
  bool take(const PreemptionCandidate& candidate);
  // Evicts the candidate whatever the rules say, for computing a bound.
  void assume_gone(const PreemptionCandidate& candidate) {
    if (!has(candidate)) take(Victim{&candidate});
  }
  bool has(const PreemptionCandidate& candidate) const;
  size_t index_of(const PreemptionCandidate& candidate) const { return taken_.at(candidate.id); }
  // Restores a victim, and returns it for `take_again`. Meanwhile the last victim moves to `index`.
  Victim put_back(size_t index);
  void take_again(size_t index, Victim victim);
  void put_back_to(size_t count);

  const std::vector<Victim>& victims() const { return victims_; }
  // Whether the rules still allow every victim. Restoring workloads of the preemptor's own queue
  // can take away its right to evict others.
  bool is_justified() const;
  PreemptionCost cost() const;
  Time now() const { return rules_.now(); }

 private:
  std::optional<PreemptionRules::VictimQuota> quota_of(const PreemptionCandidate& candidate);
  void take(Victim victim);
  void swap_with_last(size_t index);
  void count(const Victim& victim, int sign);

  Ledger& ledger_;
  QuotaForest& quotas_;
  const WorkloadStore& workloads_;
  PreemptionRules& rules_;
  DisruptionTracker& disruptions_;
  const ReservationMask& mask_;
  Transaction transaction_;
  std::vector<Victim> victims_;
  absl::flat_hash_map<WorkloadId, size_t> taken_;  // each victim's index in `victims_`
  std::vector<std::pair<PodId, NodeId>> cleared_;
};

}  // namespace muster::engine
