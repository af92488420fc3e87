#include "scheduler/status/node_summary.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "scheduler/status/placement.h"

namespace muster::status {

Amount free_gpus_of(engine::NodeId id, const engine::Ledger& ledger) {
  return std::max<Amount>(0, ledger.free_resources().free_accelerators(id));
}

NodeSummary node_summary(engine::NodeId id, const engine::Ledger& ledger,
                         const Topology& topology) {
  const Node& node = ledger.node(id);
  return {.name = node.name,
          .rack = fmt::format("{}", fmt::join(topology_path(node, topology), "/")),
          .is_schedulable = NodeRules{}.untolerated_taint(node) == nullptr,
          .gpus = node.accelerators(),
          .free_gpus = free_gpus_of(id, ledger),
          .pod_count = ledger.slots_on(id).size(),
          .cpu = node.allocatable[kCpu]};
}

std::vector<NodeSummary> node_summaries(const engine::Ledger& ledger, const Topology& topology) {
  std::vector<NodeSummary> nodes;
  for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
    if (ledger.exists(id)) nodes.push_back(node_summary(id, ledger, topology));
  }
  std::ranges::sort(nodes, in_rack_order);
  return nodes;
}

bool in_rack_order(const NodeSummary& left, const NodeSummary& right) {
  const int order = strverscmp(left.rack.c_str(), right.rack.c_str());
  return (order != 0 ? order : strverscmp(left.name.c_str(), right.name.c_str())) < 0;
}

}  // namespace muster::status
