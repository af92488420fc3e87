#include "dialects/volcano/hyper_node_tree.h"

#include <algorithm>
#include <ranges>
#include <variant>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/catalog.h"
#include "dialects/core/group_options.h"

namespace muster::dialects::volcano {
namespace {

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

void HyperNodeTree::set(const Object& object, bool exists) {
  const auto* hyper_node = std::get_if<HyperNode>(&object);
  if (!hyper_node) return;
  const std::string& name = hyper_node->metadata.name;
  if (!exists || !hyper_node->error.empty()) {
    is_dirty_ |= all_.erase(name) > 0;
  } else if (!all_.contains(name) || all_[name].source != hyper_node->source) {
    all_[name] = *hyper_node;
    is_dirty_ = true;
  }
}

void HyperNodeTree::index() {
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

// The lowest HyperNode above `tier` that has this member. Requiring a higher tier rules out cycles.
// `labels` is null unless the member is a node.
const HyperNode* HyperNodeTree::parent_of(const std::string& name, const Labels* labels,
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

// Where a branch skips a tier, the domain below it also serves as the domain of that tier.
void HyperNodeTree::label(Node& node) const {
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

void HyperNodeTree::unlabel(Node& node) const {
  std::vector<Labels::Entry> own(node.labels.begin(), node.labels.end());
  std::erase_if(own, [](const Labels::Entry& entry) { return is_tier(entry.first); });
  node.labels = Labels(std::move(own));
}

TopologySource::Change HyperNodeTree::recompute() {
  if (!std::exchange(is_dirty_, false)) return Change::None;
  const Tiers before = tiers_;
  index();
  return tiers_ == before ? Change::Members : Change::Tiers;
}

Topology HyperNodeTree::topology() const {
  Topology result{kTopologyName, {}};
  for (const int tier : tiers_.numbers | std::views::reverse)
    result.levels.push_back(label_of(tier));
  if (!result.levels.empty()) result.levels.emplace_back(kHostnameLabel);
  return result;
}

// As in Volcano, a name that no tier has sets no limit.
std::optional<int> HyperNodeTree::limit_of(const std::string& level,
                                           std::optional<Blocker>& blocker) const {
  const std::string wanted = level.substr(kTierPrefix.size());
  int highest = 0;
  if (const auto named = tiers_.by_name.find(wanted); named != tiers_.by_name.end()) {
    highest = named->second;
  } else if (!absl::SimpleAtoi(wanted, &highest) || highest >= tiers_.of_cluster) {
    return std::nullopt;
  }
  const auto above = tiers_.numbers.upper_bound(highest);
  if (above != tiers_.numbers.begin()) return *std::prev(above);
  if (!blocker) {
    blocker =
        Blocker{Blocker::Kind::Invalid,
                fmt::format("must keep within tier {}, and there is no such HyperNode", wanted)};
  }
  return std::nullopt;
}

// All levels of one placement must be of one Topology, so a preference for tiers is dropped if the
// workload names any other level.
std::optional<Blocker> HyperNodeTree::resolve(Workload& workload) const {
  std::optional<Blocker> blocker;
  const auto resolve_top = [&](Group& top) {
    resolve_group(top, !tiers_.numbers.empty() && !names_other_levels(top), blocker);
  };
  resolve_top(workload.root);
  if (workload.tree) resolve_top(workload.tree.edit());
  if (workload.later_steps) std::ranges::for_each(workload.later_steps.edit(), resolve_top);
  return blocker;
}

void HyperNodeTree::resolve_group(Group& group, bool may_prefer,
                                  std::optional<Blocker>& blocker) const {
  TopologyRequest& topology = group.topology_request;
  std::optional<int> limit;
  if (is_tier(topology.level)) {
    limit = limit_of(topology.level, blocker);
    if (limit) {
      topology.level = label_of(*limit);
    } else if (may_prefer) {
      // `any_label` is set, so that the request needs no flavor with this Topology.
      topology = {TopologyRequest::Kind::Preferred, label_of(*tiers_.numbers.rbegin()),
                  topology.slices, true};
    } else {
      topology = {.slices = topology.slices};
    }
  }
  // Only the partitions of a task name a tier here, and they are its one layer of slices.
  if (!topology.slices.empty() && is_tier(topology.slices[0].level)) {
    if (const std::optional<int> own = limit_of(topology.slices[0].level, blocker)) {
      topology.slices[0].level = label_of(std::min(*own, limit.value_or(*own)));
    } else {
      topology.slices.clear();
    }
  }
  for (Group& child : group.children) resolve_group(child, may_prefer, blocker);
}

}  // namespace muster::dialects::volcano

std::unique_ptr<muster::dialects::TopologySource> muster::dialects::make_topology_source() {
  return std::make_unique<volcano::HyperNodeTree>();
}
