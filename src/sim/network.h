#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "sim/scenario.h"

// How a gang's placement in the network affects its run time.
namespace muster::sim {

// A model of ring all-reduce. Every link of a ring carries the same traffic, so the link with the
// smallest share of an uplink sets the pace.
struct NetworkModel {
  double communication = 0.2;   // the fraction of the run time spent on it, at full bandwidth
  double oversubscription = 4;  // a domain's total node bandwidth over that of its uplink
};

// A ring over the nodes of a gang's ranks, closed from the last rank back to the first.
class Ring {
 public:
  Ring(std::span<const std::string> nodes, const engine::Ledger& ledger, const Topology& topology);

  // For each topology level above the nodes, the number of links that leave a domain.
  std::vector<int> links() const;
  // The factor by which the gang runs longer than at full bandwidth.
  double stretch(const NetworkModel& model) const;

 private:
  using Path = std::vector<std::string>;

  const engine::Ledger& ledger_;
  const Topology& topology_;
  std::map<Path, int> leaving_;  // the number of outgoing links, by domain
};

// Hides the network from the scheduler: the scenario's Topologies order the nodes at random, and
// its pods lose their topology requests. Returns the first Topology as it was before.
Topology hide_network(Scenario& scenario);

}  // namespace muster::sim
