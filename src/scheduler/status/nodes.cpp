#include "scheduler/status/nodes.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "scheduler/status/placement.h"
#include "scheduler/status/words.h"

namespace muster::status {

void add_nodes(Report& report, const engine::Ledger& ledger, const Topology& topology) {
  const std::span levels = levels_above_nodes(topology);
  report.levels.assign(levels.begin(), levels.end());
  report.rack_noun = levels.empty() ? "cluster" : level_noun(levels.back());
  for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
    if (!ledger.exists(id)) continue;
    const Node& node = ledger.node(id);
    report.nodes.push_back(
        {.name = node.name,
         .rack = fmt::format("{}", fmt::join(topology_path(node, topology), "/")),
         .is_schedulable = NodeRules{}.untolerated_taint(node) == nullptr,
         .gpus = node.accelerators(),
         .free_gpus = std::max<Amount>(0, ledger.free_resources().free_accelerators(id)),
         .pods = ledger.slots_on(id).size(),
         .cpu = node.allocatable[kCpu]});
  }
  std::ranges::sort(report.nodes, [](const Report::Node& left, const Report::Node& right) {
    const int order = strverscmp(left.rack.c_str(), right.rack.c_str());
    return (order != 0 ? order : strverscmp(left.name.c_str(), right.name.c_str())) < 0;
  });
}

}  // namespace muster::status
