#include "engine/capacity/depot.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/fit/node_fit.h"

namespace muster::engine {
namespace {

constexpr int64_t kStepsPerFutureNode = 8;

}  // namespace

Depot::Depot(Ledger& ledger, const Supply& supply, std::vector<Topology> topologies)
    : ledger_(ledger), supply_(supply), topologies_(std::move(topologies)) {
  for (const NodeGroup& group : supply.groups) {
    if (!group.arrivals.empty())
      lots_.push_back({&group, false, static_cast<int>(group.arrivals.size())});
    if (group.for_sale > 0) lots_.push_back({&group, true, group.for_sale});
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
Depot::~Depot() {
  for (const Lot& lot : lots_) {
    for (const Lot::Item& item : lot.stocked) remove_node(item.node);
  }
}

// No real node can have such a name, and it sorts after all that do.
NodeId Depot::add_node(const NodeGroup& group, const std::string& number) {
  Node node = group.machine;
  node.name = fmt::format("~{}-{}", &group - supply_.groups.data(), number);
  node.labels.set(kHostnameLabel, node.name);
  for (const Topology& topology : topologies_) assume_network(node, group.name, topology);
  const NodeId id = ledger_.suppose_node(std::move(node));
  for (const ProfileRef& daemon : supply_.daemons) {
    if (NodeFit::eligible(daemon->shape->node_rules, ledger_.node(id)))
      ledger_.add({.node = id, .state = Slot::State::Bound, .profile = daemon, .permanent = true});
  }
  steps_ += kStepsPerFutureNode + std::ssize(supply_.daemons);
  return id;
}

void Depot::remove_node(NodeId node) {
  while (!ledger_.slots_on(node).empty()) ledger_.remove(ledger_.slots_on(node).back());
  ledger_.remove_node(std::string(ledger_.node(node).name));
}

int32_t Depot::copies(const NodeGroup& group, const PodShape& shape) {
  const auto [known, added] = copies_.try_emplace({&group, &shape});
  if (added) {
    const NodeId sample = add_node(group, "sample");
    known->second = NodeFit(ledger_, shape).copies(sample);
    remove_node(sample);
  }
  return known->second;
}

void Depot::try_with(Lot& lot, int nodes, int later) {
  const int open = lot.taken + nodes;
  if (const auto stocked = static_cast<int>(lot.stocked.size()); stocked < open) {
    const int wanted = std::min(lot.size, std::max(open + later, 2 * stocked));
    for (int index = stocked; index < wanted; ++index) {
      const NodeId node = add_node(*lot.group, fmt::format("{:d}-{:06}", lot.is_for_sale, index));
      lot.stocked.push_back({node, ledger_.add(seal(node))});
      origins_[node] = {&lot, index};
    }
    steps_ += static_cast<int64_t>(ledger_.node_limit()) / 4;
  }
  steps_ += std::abs(open - lot.open);
  for (; lot.open < open; ++lot.open) ledger_.remove(lot.stocked[lot.open].seal);
  for (; lot.open > open; --lot.open) {
    Lot::Item& item = lot.stocked[lot.open - 1];
    item.seal = ledger_.add(seal(item.node));
  }
}

Time Depot::arrival_of(NodeId node, Time now) const {
  const auto [lot, index] = origins_.at(node);
  return lot->is_for_sale ? now + lot->group->boot_time : lot->group->arrivals[index];
}

}  // namespace muster::engine
