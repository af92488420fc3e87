#pragma once

#include <queue>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/node_fit.h"
#include "engine/preemption/preemption_dry_run.h"
#include "engine/topology/topology_tree.h"
#include "model/serial_hash.h"

namespace muster::engine {

using CandidatesById = absl::flat_hash_map<WorkloadId, const PreemptionCandidate*, SerialHash>;

// Takes victims in one domain until it has room for a number of equal pods.
//
// It is greedy. Each node offers the *bundle* of victims whose loss gives it room for one more pod.
// A bundle's gain is counted over the whole domain, since its gangs may be on other nodes too.
class GreedyVictimPicker {
 public:
  struct Ground {
    Ledger& ledger;
    const WorkloadStore& workloads;
    const TopologyTree& tree;
    DisruptionTracker& disruption_tracker;
    PreemptionDryRun& dry_run;
  };

  GreedyVictimPicker(Ground ground, const PodShape& shape, int32_t need)
      : ground_(ground),
        shape_(shape),
        fit_(ground.ledger, shape),
        need_(need),
        thousandths_(shape.thousandths()) {}

  // Returns whether the count is reached. If not, what it took is still taken.
  bool free_domain(DomainId domain, const CandidatesById& candidates);
  int64_t room_in(DomainId domain);
  // Of the domain's nodes, those that the victim is on.
  int64_t room_under(const Victim& victim, DomainId domain);
  int32_t need() const { return need_; }
  int64_t steps() const { return steps_; }

 private:
  using CandidateList = absl::InlinedVector<const PreemptionCandidate*, 8>;

  struct VictimSet {
    PreemptionCost cost;  // with the work that is lost for each pod gained
    NodeId node = kNone;
    CandidateList victims = {};
    bool operator>(const VictimSet& other) const {
      return std::tie(cost, node) > std::tie(other.cost, other.node);
    }
  };

  using VictimSets = std::priority_queue<VictimSet, std::vector<VictimSet>, std::greater<>>;

  void take_and_look_again(const CandidateList& victims, const CandidatesById& candidates,
                           VictimSets& victim_sets);
  int32_t copies(NodeId node);
  CandidateList candidates_on(NodeId node, const CandidatesById& candidates);
  CandidateList fewest_for_one_more(NodeId node, const CandidateList& victims);
  std::optional<VictimSet> cost_bound_at(NodeId node, const CandidatesById& candidates);
  std::optional<VictimSet> victim_set_at(NodeId node, const CandidatesById& candidates);
  int64_t take(const CandidateList& victims);

  Ground ground_;
  const PodShape& shape_;
  NodeFit fit_;
  int32_t need_;
  Amount thousandths_;  // of an accelerator
  DomainId domain_ = TopologyTree::kRoot;
  int64_t missing_ = 0;
  absl::flat_hash_map<CandidateList, int64_t>
      gains_;  // of bundles that may gain several pods, until one is taken
  int64_t steps_ = 0;
};

}  // namespace muster::engine
