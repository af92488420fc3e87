#include "assembly/hyper_nodes.h"

#include <algorithm>
#include <ranges>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "assembly/workloads.h"
#include "dialects/volcano/group.h"

namespace muster::assembly {
namespace {

using dialects::volcano::kTierPrefix;

constexpr const char* kTopologyName = "volcano/hypernodes";

std::string label_of(int tier) { return fmt::format("{}{}", kTierPrefix, tier); }

}  // namespace

void HyperNodes::set(const HyperNode& hyper_node) {
  const std::string& name = hyper_node.metadata.name;
  if (!hyper_node.problem.empty()) return remove(name);
  if (all_.contains(name) && all_[name].source == hyper_node.source) return;
  all_[name] = hyper_node;
  is_unsettled_ = true;
}

void HyperNodes::remove(const std::string& name) { is_unsettled_ |= all_.erase(name) > 0; }

void HyperNodes::index() {
  tiers_.clear();
  by_exact_member_.clear();
  with_selectors_.clear();
  parents_.clear();
  for (const auto& [name, one] : all_) {
    if (std::string& tier_name = tiers_[one.tier]; tier_name.empty()) tier_name = one.tier_name;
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
  while (tiers_.size() >= kMaxTopologyLevels) tiers_.erase(std::prev(tiers_.end()));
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
  if (is_unsettled_ || tiers_.empty()) return;
  const HyperNode* next = parent_of(node.name, &node.labels, -1);
  if (!next) return;
  std::string domain = node.name;
  for (const auto& [tier, name] : tiers_) {
    if (next && next->tier == tier) {
      domain = next->metadata.name;
      next = parents_.at(domain);
    }
    node.labels.set(label_of(tier), domain);
  }
}

bool HyperNodes::settle() {
  if (!std::exchange(is_unsettled_, false)) return false;
  const std::map<int, std::string> before = tiers_;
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
  for (const auto& [tier, name] : tiers_ | std::views::reverse)
    topology.levels.push_back(label_of(tier));
  topology.levels.emplace_back(kHostnameLabel);
  tiers_.empty() ? engine_.remove_topology(kTopologyName)
                 : engine_.set_topology(std::move(topology));
  return tiers_ != before;
}

std::string HyperNodes::level_for(const std::string& wanted) const {
  int highest = 0;
  const bool is_number = absl::SimpleAtoi(wanted, &highest);
  for (const auto& [tier, name] : tiers_ | std::views::reverse) {
    if (is_number ? tier <= highest : name == wanted) return label_of(tier);
  }
  return {};
}

void HyperNodes::resolve(Workload& workload) const {
  resolve(workload.root, workload);
  if (workload.tree) resolve(workload.tree.edit(), workload);
  if (!workload.later_steps) return;
  for (Group& step : workload.later_steps.edit()) resolve(step, workload);
}

void HyperNodes::resolve(Group& group, Workload& workload) const {
  const auto translate = [&](std::string& level, bool is_hard) {
    if (!level.starts_with(kTierPrefix)) return;
    const std::string wanted = level.substr(kTierPrefix.size());
    level = level_for(wanted);
    if (!level.empty() || !is_hard) return;
    block(workload, {.message = fmt::format(
                         "must keep within tier {}, and there is no such HyperNode", wanted)});
  };
  translate(group.wish.level, group.wish.kind == TopologyWish::Kind::Required);
  for (SliceWish& slice : group.wish.slices) translate(slice.level, true);
  for (Group& child : group.children) resolve(child, workload);
}

}  // namespace muster::assembly
