#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/preemption/exclusive_conflicts.h"
#include "engine/preemption/greedy_victim_picker.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Nodes for a whole workload, once some pods are gone.
struct Preemption {
  std::vector<std::pair<WorkloadId, Eviction::Cause>> victims = {};
  std::vector<PodId> awaited = {};
  Placement placement = {};
  int borrowing_height = 0;
  PreemptionCost cost = {};

  bool evicts_own_work() const {
    return std::ranges::count(victims | std::views::values, Eviction::Cause::WithinQueue) > 0;
  }
};

// Finds the victims whose loss is least. It only answers, and leaves the scene as it was.
//
// Work that is leaving anyway is counted on first. Then each domain that the workload could be in
// is cleared greedily, quota is made up, the placer checks the result, and every victim that the
// result can do without is put back. Where the candidates are few, all their subsets are tried too.
class VictimSearch {
 public:
  struct Constraints {
    const ReservationMask& mask;
    // The last word on a plan, while the scene shows it carried out but for its own pods.
    absl::FunctionRef<bool(std::span<const Victim>, const Placement&)> accepts;
  };

  VictimSearch(const SchedulingContext& context, const WorkloadInfo& workload,
               const PreemptionRules::Preemptor& preemptor, const Constraints& constraints);

  std::optional<Preemption> run();
  // False if quota may be what it failed for.
  bool could_have_quota() const { return could_have_quota_; }
  Time worthwhile_at() const { return rules_.worthwhile_at(); }
  int64_t steps() const { return steps_ + picker_.steps(); }

 private:
  using CandidateList = std::vector<const PreemptionCandidate*>;

  bool is_candidate(const PreemptionCandidate& candidate);
  void count_on_leaving();
  bool try_the_cheapest_alone();
  bool could_suffice(const CandidateList& roll);
  CandidateList list_candidates();
  void search_in_stages(const CandidateList& all);
  CandidateList of_highest_share(const CandidateList& roll) const;
  void search(const CandidateList& roll);
  void search_domain(DomainId domain, const CandidateList& roll, const CandidatesById& candidates);
  bool take_exclusive_conflicts(DomainId domain, const CandidatesById& candidates);
  void search_subsets(std::span<const PreemptionCandidate* const> rest);
  void order_for_quota(const CandidateList& roll);
  bool free_quota();
  void take_all_in(DomainId domain, const CandidateList& roll);
  void reprieve_victims(DomainId domain, Placement& placement);
  std::vector<DomainId> domains() const;
  bool needs_every_victim();
  bool improves(const PreemptionCost& cost) const;
  Placement place();
  NodeSet restrict_to(const Placement& placement);
  bool is_related(NodeId node, const Slot& other) const;
  void keep(Placement placement);

  const SchedulingContext& context_;
  const WorkloadInfo& workload_;
  const Workload& spec_;
  const Charges& charges_;
  const Constraints constraints_;
  const PlacementRequest request_;
  const GroupToPlace& largest_pod_set_;  // its largest pod set, by which room is counted
  bool has_inter_pod_terms_ = false;     // by plain terms
  ExclusiveConflicts conflicts_;

  PreemptionRules rules_;
  std::vector<QueueId> queues_;
  DisruptionTracker disruption_tracker_;
  PreemptionDryRun dry_run_;
  GreedyVictimPicker picker_;
  CandidateList quota_candidates_;  // those that give back quota, the least loss for it first
  std::optional<Preemption> best_;
  // Than what is being searched.
  bool best_is_closer_ = false;
  std::optional<PreemptionCost> cost_of_fairer_;
  bool could_have_quota_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
