#include "sim/network.h"

#include <algorithm>
#include <random>

#include "model/overloaded.h"
#include "scheduler/status/placement.h"

namespace muster::sim {

Ring::Ring(std::span<const std::string> nodes, const engine::Ledger& ledger,
           const Topology& topology)
    : ledger_(ledger), topology_(topology) {
  if (nodes.size() < 2) return;
  Path from = status::topology_path(nodes.back(), ledger, topology);
  for (const std::string& node : nodes) {
    Path to = status::topology_path(node, ledger, topology);
    for (auto end = std::ranges::mismatch(from, to).in1; end != from.end();)
      ++leaving_[Path(from.begin(), ++end)];
    from = std::move(to);
  }
}

std::vector<int> Ring::links() const {
  std::vector<int> links(status::levels_above_nodes(topology_).size());
  for (const auto& [domain, count] : leaving_) links[domain.size() - 1] += count;
  return links;
}

double Ring::stretch(const NetworkModel& model) const {
  std::map<Path, int> sizes;
  for (engine::NodeId node = 0; !leaving_.empty() && node < ledger_.node_limit(); ++node) {
    if (!ledger_.exists(node)) continue;
    for (Path path = status::topology_path(ledger_.node(node), topology_); !path.empty();
         path.pop_back())
      ++sizes[path];
  }
  double slowdown = 1;
  for (const auto& [domain, count] : leaving_) {
    slowdown = std::max(slowdown, model.oversubscription * count / std::max(1, sizes[domain]));
  }
  return 1 + model.communication * (slowdown - 1);
}

Topology hide_network(Scenario& scenario) {
  const std::string lot = "muster.dev/lot";
  const dialects::PodSetTopology anywhere{{TopologyRequest::Kind::Unconstrained}};
  Topology first;
  for (Scenario::TimedChange& change : scenario.changes) {
    std::visit(Overloaded{
                   [&](dialects::TopologyObject& object) {
                     if (first.levels.empty()) first = object.topology;
                     object.topology.levels = {lot, std::string(kHostnameLabel)};
                   },
                   [&](dialects::NodeObject& object) {
                     std::seed_seq seed(object.node.name.begin(), object.node.name.end());
                     object.node.labels.set(lot, std::to_string(std::minstd_rand(seed)()));
                   },
                   [&](dialects::Job& job) { job.pods.common.edit().network = anywhere; },
                   [&](dialects::Pod& pod) { pod.spec.common.edit().network = anywhere; },
                   [&](dialects::CronJob& cron) { cron.job.pods.common.edit().network = anywhere; },
                   [&](dialects::PodGroup& group) { group.topology_key.clear(); },
                   [&](dialects::FrameworkJob& framework) {
                     framework.topology = {};
                     for (dialects::Role& role : framework.roles)
                       role.pods.common.edit().network = anywhere;
                   },
                   [](auto& /*other*/) {},
               },
               change.object);
  }
  return first;
}

}  // namespace muster::sim
