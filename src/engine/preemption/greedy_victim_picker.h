#pragma once

#include <queue>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/inter_pod_fit.h"
#include "engine/fit/node_fit.h"
#include "engine/preemption/preemption_dry_run.h"
#include "engine/preemption/victim_window.h"
#include "engine/topology/topology_tree.h"

namespace muster::engine {

// Takes victims in one domain until a number of equal pods fit there.
//
// The search is greedy. Each node offers the set of victims whose eviction makes room there for one
// more pod. A set's gain is counted over the whole domain, since its gangs may also run on other
// nodes.
class GreedyVictimPicker {
 public:
  GreedyVictimPicker(Ledger& ledger, const WorkloadStore& workloads, const TopologyTree& tree,
                     DisruptionTracker& disruptions, PreemptionDryRun& dry_run,
                     const PodShape& shape, const Eligibility& eligibility, int32_t need)
      : ledger_(ledger),
        workloads_(workloads),
        tree_(tree),
        disruptions_(disruptions),
        dry_run_(dry_run),
        shape_(shape),
        eligibility_(eligibility),
        fit_(ledger, shape),
        need_(need),
        thousandths_(shape.thousandths()) {}

  // Rules out the nodes that these terms forbid to their first pod, until the next call. No victim
  // may be a pod that they count.
  void obey(const InterPodFit* terms) { terms_ = terms; }

  // A cheap test of whether the window's victims have enough accelerators in the domain.
  bool could_free(DomainId domain, const VictimWindow& window);
  // Returns whether `need()` pods fit. If they do not, the victims that were taken stay taken.
  bool free_domain(DomainId domain, const VictimWindow& window);
  // How many pods fit in the domain.
  int64_t room_in(DomainId domain);
  // The first domain of the level in which `need()` pods fit, or kNone.
  DomainId first_with_room(int level);
  // How many pods fit on those nodes of the domain that the victim runs on.
  int64_t room_under(const Victim& victim, DomainId domain);
  int32_t need() const { return need_; }
  int64_t steps() const { return steps_; }

 private:
  using CandidateList = absl::InlinedVector<const PreemptionCandidate*, 8>;

  struct VictimSet {
    PreemptionCost cost;  // its lost work is divided by the number of pods gained
    NodeId node = kNone;
    CandidateList victims = {};
    bool operator>(const VictimSet& other) const {
      return std::tie(cost, node) > std::tie(other.cost, other.node);
    }
  };

  using VictimSets = std::priority_queue<VictimSet, std::vector<VictimSet>, std::greater<>>;

  void take_and_look_again(const CandidateList& victims, const VictimWindow& window,
                           VictimSets& victim_sets);
  bool takes_whole_cards() const;
  Amount idle_thousandths(NodeId node) const;
  bool is_allowed(NodeId node) const;
  int32_t copies(NodeId node);
  CandidateList candidates_on(NodeId node, const VictimWindow& window);
  CandidateList fewest_for_one_more(NodeId node, const CandidateList& victims);
  std::optional<VictimSet> cost_bound_at(NodeId node, const VictimWindow& window);
  std::optional<VictimSet> victim_set_at(NodeId node, const VictimWindow& window);
  int64_t take(const CandidateList& victims);

  Ledger& ledger_;
  const WorkloadStore& workloads_;
  const TopologyTree& tree_;
  DisruptionTracker& disruptions_;
  PreemptionDryRun& dry_run_;
  const PodShape& shape_;
  const Eligibility& eligibility_;
  NodeFit fit_;
  const InterPodFit* terms_ = nullptr;
  int32_t need_;
  Amount thousandths_;  // of an accelerator, per pod
  DomainId domain_ = TopologyTree::kRoot;
  int64_t missing_ = 0;
  // Caches the gain of sets that may free room for several pods, until a set is taken.
  absl::flat_hash_map<CandidateList, int64_t> gains_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
