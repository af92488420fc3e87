#include "engine/autoscaling/template_nodes.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/fit/node_fit.h"

namespace muster::engine {
namespace {

constexpr int64_t kStepsPerFutureNode = 32;
// Adding this many nodes costs less than rebuilding a large tree once more.
constexpr int kFewNodes = 16;

}  // namespace

TemplateNodes::TemplateNodes(Ledger& ledger, const NodeGroups& node_groups,
                             std::vector<Topology> topologies)
    : ledger_(ledger), node_groups_(node_groups), topologies_(std::move(topologies)) {
  for (const NodeGroup& group : node_groups.groups) {
    if (!group.arrivals.empty())
      groups_.push_back({&group, false, static_cast<int>(group.arrivals.size())});
    if (group.max_increase > 0) groups_.push_back({&group, true, group.max_increase});
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
TemplateNodes::~TemplateNodes() {
  for (const TemplateGroup& templates : groups_) {
    for (const TemplateGroup::Item& item : templates.items) remove_node(item.node);
  }
}

// No real node's name can begin with '~', and such a name sorts after all real ones.
NodeId TemplateNodes::add_node(const NodeGroup& group, const std::string& number) {
  Node node = group.template_node;
  node.name = fmt::format("~{}-{}", &group - node_groups_.groups.data(), number);
  node.labels.set(kHostnameLabel, node.name);
  for (const Topology& topology : topologies_) assume_network(node, group.name, topology);
  const NodeId id = ledger_.add_hypothetical_node(std::move(node));
  for (const ProfileRef& daemon : node_groups_.daemons) {
    if (NodeFit::eligible(daemon->shape->node_rules, ledger_.node(id)))
      ledger_.add({.node = id, .state = Slot::State::Bound, .profile = daemon, .permanent = true});
  }
  steps_ += kStepsPerFutureNode + std::ssize(node_groups_.daemons);
  return id;
}

void TemplateNodes::remove_node(NodeId node) {
  while (!ledger_.slots_on(node).empty()) ledger_.remove(ledger_.slots_on(node).back());
  ledger_.remove_node(std::string(ledger_.node(node).name));
}

int32_t TemplateNodes::copies(const NodeGroup& group, const PodShape& shape) {
  const auto [known, added] = copies_.try_emplace({&group, &shape});
  if (added) {
    const NodeId sample = add_node(group, "sample");
    known->second = NodeFit(ledger_, shape).copies(sample);
    remove_node(sample);
  }
  return known->second;
}

void TemplateNodes::add_blocked(TemplateGroup& templates, int total) {
  for (auto index = std::ssize(templates.items); index < std::min(total, templates.size); ++index) {
    const NodeId node =
        add_node(*templates.group, fmt::format("{:d}-{:06}", templates.is_scale_up, index));
    templates.items.push_back({node, ledger_.add(block_node(node))});
    origins_[node] = {&templates, index};
  }
}

void TemplateNodes::try_with(TemplateGroup& templates, int nodes, int later) {
  const int open = templates.taken + nodes;
  if (const auto added = static_cast<int>(templates.items.size()); added < open) {
    add_blocked(templates, std::max({open + later, 2 * added, kFewNodes}));
    // Booting nodes were requested for waiting work, so all of them will be needed.
    for (TemplateGroup& other : groups_) {
      if (!other.is_scale_up) add_blocked(other, other.size);
    }
    steps_ += static_cast<int64_t>(ledger_.node_limit());
  }
  steps_ += std::abs(open - templates.open);
  for (; templates.open < open; ++templates.open)
    ledger_.remove(templates.items[templates.open].block);
  for (; templates.open > open; --templates.open) {
    TemplateGroup::Item& item = templates.items[templates.open - 1];
    item.block = ledger_.add(block_node(item.node));
  }
}

Time TemplateNodes::arrival_of(NodeId node, Time now) const {
  const auto [templates, index] = origins_.at(node);
  return templates->is_scale_up ? now + templates->group->boot_time
                                : templates->group->arrivals[index];
}

}  // namespace muster::engine
