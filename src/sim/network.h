#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "sim/scenario.h"

// What a gang's place means for its traffic.
namespace muster::sim {

// A model of ring all-reduce. Every link of a ring carries the same traffic, so the ring goes at
// the pace of the link that has the smallest part of an uplink.
struct NetworkModel {
  double communication = 0.2;   // the part of the run time that goes to it, at full bandwidth
  double oversubscription = 4;  // of each domain: its nodes' bandwidth over its uplink's
};

// A ring over a gang's ranks, from the last back to the first.
class Ring {
 public:
  Ring(std::span<const std::string> nodes, const engine::Ledger& ledger, const Topology& topology);

  // For each level above the nodes, how many links lead to another domain.
  std::vector<int> links() const;
  // How many times as long the gang takes as at full bandwidth.
  double stretch(const NetworkModel& model) const;

 private:
  using Path = std::vector<std::string>;

  const engine::Ledger& ledger_;
  const Topology& topology_;
  std::map<Path, int> leaving_;  // by domain
};

// Hides the network from the scheduler: its Topologies order the nodes by lot, and its pods ask for
// no place. Returns the first Topology as it was.
Topology hide_network(Scenario& scenario);

}  // namespace muster::sim
