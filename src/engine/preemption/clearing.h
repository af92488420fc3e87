#pragma once

#include <queue>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/node_fit.h"
#include "engine/preemption/trial.h"
#include "engine/topology/tree.h"
#include "model/serial_hash.h"

namespace muster::engine {

using Candidates = absl::flat_hash_map<WorkloadId, const Runner*, SerialHash>;

// Takes victims in one domain until it has room for a number of equal pods.
//
// It is greedy. Each node offers the *bundle* of victims whose loss gives it room for one more pod.
// A bundle's gain is counted over the whole domain, since its gangs may be on other nodes too.
class Clearing {
 public:
  struct Ground {
    Ledger& ledger;
    const Works& works;
    const Tree& tree;
    Disruptions& disruptions;
    Trial& trial;
  };

  Clearing(Ground ground, const PodShape& shape, int32_t need)
      : ground_(ground),
        shape_(shape),
        fit_(ground.ledger, shape),
        need_(need),
        thousandths_(shape.thousandths()) {}

  // Returns whether the count is reached. If not, what it took is still taken.
  bool clear(DomainId domain, const Candidates& candidates);
  int64_t room_in(DomainId domain);
  // Of the domain's nodes, those that the victim is on.
  int64_t room_under(const Victim& victim, DomainId domain);
  int32_t need() const { return need_; }
  int64_t steps() const { return steps_; }

 private:
  using Runs = absl::InlinedVector<const Runner*, 8>;

  struct Bundle {
    Loss loss;  // with the work that is lost for each pod gained
    NodeId node = kNone;
    Runs runners = {};
    bool operator>(const Bundle& other) const {
      return std::tie(loss, node) > std::tie(other.loss, other.node);
    }
  };

  using Bundles = std::priority_queue<Bundle, std::vector<Bundle>, std::greater<>>;

  void take_and_look_again(const Runs& runners, const Candidates& candidates, Bundles& bundles);
  int32_t copies(NodeId node);
  Runs runners_on(NodeId node, const Candidates& candidates);
  Runs fewest_for_one_more(NodeId node, const Runs& runners);
  std::optional<Bundle> least_bundle_at(NodeId node, const Candidates& candidates);
  std::optional<Bundle> bundle_at(NodeId node, const Candidates& candidates);
  int64_t take(const Runs& runners);

  Ground ground_;
  const PodShape& shape_;
  NodeFit fit_;
  int32_t need_;
  Amount thousandths_;  // of an accelerator
  DomainId domain_ = Tree::kRoot;
  int64_t missing_ = 0;
  absl::flat_hash_map<Runs, int64_t>
      gains_;  // of bundles that may gain several pods, until one is taken
  int64_t steps_ = 0;
};

}  // namespace muster::engine
