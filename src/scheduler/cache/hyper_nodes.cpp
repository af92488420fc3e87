#include "scheduler/cache/hyper_nodes.h"

#include <algorithm>
#include <ranges>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/volcano/group.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using dialects::volcano::kTierPrefix;

constexpr const char* kTopologyName = "volcano/hypernodes";

std::string label_of(int tier) { return fmt::format("{}{}", kTierPrefix, tier); }

bool is_tier(const std::string& level) { return level.starts_with(kTierPrefix); }

bool names_other_levels(const Group& group) {
  const auto is_other = [](const std::string& level) { return !level.empty() && !is_tier(level); };
  return is_other(group.topology_request.level) ||
         std::ranges::any_of(group.topology_request.slices, is_other, &SliceRequest::level) ||
         std::ranges::any_of(group.children, names_other_levels);
}

}  // namespace

void HyperNodes::set(const HyperNode& hyper_node) {
  const std::string& name = hyper_node.metadata.name;
  if (!hyper_node.error.empty()) return remove(name);
  if (all_.contains(name) && all_[name].source == hyper_node.source) return;
  all_[name] = hyper_node;
  is_dirty_ = true;
}

void HyperNodes::remove(const std::string& name) { is_dirty_ |= all_.erase(name) > 0; }

void HyperNodes::index() {
  tiers_ = {};
  by_exact_member_.clear();
  with_selectors_.clear();
  parents_.clear();
  for (const auto& [name, one] : all_) {
    tiers_.numbers.insert(one.tier);
    if (!one.tier_name.empty()) tiers_.by_name.try_emplace(one.tier_name, one.tier);
    tiers_.of_cluster = std::max(tiers_.of_cluster, int64_t{one.tier} + 1);
    for (const HyperNode::Member& member : one.members) {
      if (member.name.empty()) {
        if (with_selectors_.empty() || with_selectors_.back() != &one)
          with_selectors_.push_back(&one);
      } else if (const HyperNode*& known = by_exact_member_[{member.is_node, member.name}];
                 !known || one.tier < known->tier) {
        known = &one;
      }
    }
  }
  std::set<int>& numbers = tiers_.numbers;
  while (numbers.size() >= kMaxTopologyLevels) numbers.erase(std::prev(numbers.end()));
  for (const auto& [name, one] : all_) parents_[name] = parent_of(name, nullptr, one.tier);
}

// The lowest above the tier, so that there can be no cycle. Only a node has labels.
const HyperNodes::HyperNode* HyperNodes::parent_of(const std::string& name, const Labels* labels,
                                                   int tier) const {
  const auto exact = by_exact_member_.find({labels != nullptr, name});
  const HyperNode* best =
      exact != by_exact_member_.end() && exact->second->tier > tier ? exact->second : nullptr;
  const Labels none;
  const auto takes = [&](const HyperNode::Member& member) {
    return member.is_node == (labels != nullptr) && member.matches(name, labels ? *labels : none);
  };
  for (const HyperNode* one : with_selectors_) {
    if (one->tier > tier && (!best || one->tier < best->tier) &&
        std::ranges::any_of(one->members, takes))
      best = one;
  }
  return best;
}

// Where a tier is skipped, what lies below it is a domain of its own there.
void HyperNodes::label(Node& node) const {
  if (is_dirty_ || tiers_.numbers.empty()) return;
  const HyperNode* next = parent_of(node.name, &node.labels, -1);
  if (!next) return;
  std::string domain = node.name;
  for (const int tier : tiers_.numbers) {
    if (next && next->tier == tier) {
      domain = next->metadata.name;
      next = parents_.at(domain);
    }
    node.labels.set(label_of(tier), domain);
  }
}

bool HyperNodes::recompute() {
  if (!std::exchange(is_dirty_, false)) return false;
  const Tiers before = tiers_;
  index();
  const engine::Ledger& ledger = engine_.ledger();
  for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
    if (!ledger.exists(id)) continue;
    Node node = ledger.node(id);
    std::vector<Labels::Entry> own(node.labels.begin(), node.labels.end());
    std::erase_if(own,
                  [](const Labels::Entry& entry) { return entry.first.starts_with(kTierPrefix); });
    node.labels = Labels(std::move(own));
    label(node);
    engine_.set_node(std::move(node));
  }
  Topology topology{kTopologyName, {}};
  for (const int tier : tiers_.numbers | std::views::reverse)
    topology.levels.push_back(label_of(tier));
  topology.levels.emplace_back(kHostnameLabel);
  tiers_.numbers.empty() ? engine_.remove_topology(kTopologyName)
                         : engine_.set_topology(std::move(topology));
  return tiers_ != before;
}

// As in Volcano, a name that no tier has sets no limit.
std::optional<int> HyperNodes::limit_of(const std::string& level, Workload& workload) const {
  const std::string wanted = level.substr(kTierPrefix.size());
  int highest = 0;
  if (const auto named = tiers_.by_name.find(wanted); named != tiers_.by_name.end()) {
    highest = named->second;
  } else if (!absl::SimpleAtoi(wanted, &highest) || highest >= tiers_.of_cluster) {
    return std::nullopt;
  }
  const auto above = tiers_.numbers.upper_bound(highest);
  if (above != tiers_.numbers.begin()) return *std::prev(above);
  block(workload, {.message = fmt::format(
                       "must keep within tier {}, and there is no such HyperNode", wanted)});
  return std::nullopt;
}

// The levels of one placement must be of one Topology, so a preference gives way to any other.
void HyperNodes::resolve(Workload& workload) const {
  const auto resolve_top = [&](Group& top) {
    resolve(top, !tiers_.numbers.empty() && !names_other_levels(top), workload);
  };
  resolve_top(workload.root);
  if (workload.tree) resolve_top(workload.tree.edit());
  if (workload.later_steps) std::ranges::for_each(workload.later_steps.edit(), resolve_top);
}

void HyperNodes::resolve(Group& group, bool may_prefer, Workload& workload) const {
  TopologyRequest& topology = group.topology_request;
  std::optional<int> limit;
  if (is_tier(topology.level)) {
    limit = limit_of(topology.level, workload);
    if (limit) {
      topology.level = label_of(*limit);
    } else if (may_prefer) {
      // With any label, so that it does not need a flavor that has this Topology.
      topology = {TopologyRequest::Kind::Preferred, label_of(*tiers_.numbers.rbegin()),
                  topology.slices, true};
    } else {
      topology = {.slices = topology.slices};
    }
  }
  // Only the partitions of a task name a tier here, and they are its one layer of slices.
  if (!topology.slices.empty() && is_tier(topology.slices[0].level)) {
    if (const std::optional<int> own = limit_of(topology.slices[0].level, workload)) {
      topology.slices[0].level = label_of(std::min(*own, limit.value_or(*own)));
    } else {
      topology.slices.clear();
    }
  }
  for (Group& child : group.children) resolve(child, may_prefer, workload);
}

}  // namespace muster::cache
