#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/preemption/exclusive_conflicts.h"
#include "engine/preemption/greedy_victim_picker.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// A placement for a whole workload that becomes possible once some pods are gone.
struct Preemption {
  std::vector<std::pair<WorkloadId, Eviction::Cause>> victims = {};
  // The pods that must be gone before the workload can start.
  std::vector<PodId> awaited = {};
  Placement placement = {};
  int borrowing_height = 0;
  PreemptionCost cost = {};

  bool evicts_own_work() const {
    return std::ranges::count(victims | std::views::values, Eviction::Cause::WithinQueue) > 0;
  }
};

// Finds the cheapest victims for one workload. It leaves the cluster's state unchanged.
//
// Pods that are leaving anyway are counted on first. Then, for each domain of a VictimWindow that
// the workload could use, the search frees capacity greedily, frees quota, has the placer check the
// result, and puts back every victim that is not needed. If there are few candidates, all their
// subsets are tried too.
class VictimSearch {
 public:
  struct Constraints {
    const ReservationMask& mask;
    // The caller's final check of a plan. During the call the victims are gone from the ledger, but
    // the preemptor's pods are not on it.
    absl::FunctionRef<bool(std::span<const Victim>, const Placement&)> accepts;
  };

  VictimSearch(const SchedulingContext& context, const WorkloadInfo& workload,
               const PreemptionRules::Preemptor& preemptor, const Constraints& constraints);

  std::optional<Preemption> run();
  // False if a lack of quota may be why the search failed.
  bool could_have_quota() const { return could_have_quota_; }
  Time worthwhile_at() const { return rules_.worthwhile_at(); }
  int64_t steps() const { return steps_ + picker_.steps(); }

 private:
  using CandidateList = std::vector<const PreemptionCandidate*>;

  bool is_hurried() const;
  bool may_consider(const PreemptionCandidate& candidate);
  bool is_candidate(const PreemptionCandidate& candidate);
  CandidateList cheapest_in(std::span<const QueueId> queues, size_t most);
  void count_on_leaving();
  void search_fairest_first();
  void search_in_stages(std::vector<QueueId> queues);
  std::vector<QueueId> with_own_work(std::vector<QueueId> queues);
  bool try_the_cheapest_alone(std::span<const QueueId> others, std::span<const QueueId> all);
  bool could_suffice(std::span<const QueueId> queues);
  std::vector<DomainId> domains_with_room_under_victims();
  std::vector<QueueId> of_highest_share(std::vector<QueueId> queues);
  void search(std::vector<QueueId> queues);
  bool may_improve_beyond(const VictimWindow& window) const;
  void search_window(const VictimWindow& window);
  std::optional<InterPodFit> fixed_terms(const VictimWindow& window) const;
  void search_domain(DomainId domain, const VictimWindow& window);
  bool take_exclusive_conflicts(DomainId domain, const VictimWindow& window);
  void search_subsets(std::span<const PreemptionCandidate* const> rest);
  void order_for_quota(const CandidateList& candidates);
  bool free_quota();
  void take_all_in(DomainId domain, const VictimWindow& window);
  void reprieve_victims(DomainId domain, Placement& placement);
  std::optional<int> level() const;
  std::vector<DomainId> domains(const VictimWindow& window);
  bool may_need_victims_anywhere() const;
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
  const GroupToPlace& largest_pod_set_;  // capacity is counted in its pods
  bool has_inter_pod_terms_ = false;     // not counting exclusive topologies
  std::shared_ptr<const Eligibility> eligibility_;
  ExclusiveConflicts conflicts_;

  PreemptionRules rules_;
  DisruptionTracker disruptions_;
  PreemptionDryRun dry_run_;
  GreedyVictimPicker picker_;
  // What `is_candidate` has said, without and with `takes_own_work_`.
  std::array<absl::flat_hash_map<WorkloadId, bool, SerialHash>, 2> verdicts_;
  std::optional<std::vector<DomainId>> freeable_domains_;  // if `could_suffice` has found them
  CandidateList quota_candidates_;  // the candidates that free quota, cheapest first
  std::optional<Preemption> best_;
  // Whether `best_` meets the preferred level, which the domain being searched does not.
  bool best_is_closer_ = false;
  std::optional<PreemptionCost> cost_of_fairer_;
  bool takes_own_work_ = false;  // in the present stage
  bool could_have_quota_ = false;
  int64_t steps_ = 0;
  int64_t steps_without_quota_ = 0;  // spent in this window on quota that could not be freed
};

}  // namespace muster::engine
