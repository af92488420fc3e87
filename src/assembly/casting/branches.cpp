#include "assembly/casting/branches.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

using dialects::PodGroup;
using dialects::volcano::SubGroupPolicy;

// The policy is null for a pod that is in no sub-group.
std::pair<const SubGroupPolicy*, std::string> sub_group_of(const PodGroup& group,
                                                           const dialects::Pod& pod) {
  for (const SubGroupPolicy& policy : group.terms->sub_groups) {
    const auto has = [&](const std::string& key) { return pod.spec.labels.find(key) != nullptr; };
    if (!matches(policy.pods, pod.spec.labels) || !std::ranges::all_of(policy.keys, has)) continue;
    std::string name = policy.name;
    for (const std::string& key : policy.keys) name += '-' + *pod.spec.labels.find(key);
    return {&policy, std::move(name)};
  }
  return {};
}

Branch branch_of_policy(const PodGroup& group, const SubGroupPolicy& policy,
                        std::map<std::pair<size_t, std::string>, Records> sub_groups) {
  Branch branch{.quorum = {.children = policy.minimum},
                .is_leaf = false,
                .lacking = "the sub-groups of " + policy.name};
  for (auto& [key, pods] : sub_groups) {
    std::ranges::copy(pods, std::back_inserter(branch.pods));
    branch.children.push_back({.section = key.second + '-',
                               .name = group.metadata.name + '-' + key.second,
                               .wish = policy.wish,
                               .quorum = {.pods = policy.size, .is_optional = true},
                               .pods = std::move(pods)});
  }
  return branch;
}

void add_volcano_terms(const PodGroup& group, Branch& root) {
  root.wish = group.terms->wish;
  root.quorum.label = dialects::kTaskLabel;
  root.quorum.pods_by_label = group.terms->role_minimums;
  if (group.terms->sub_groups.empty()) return;
  // With "shard-2" before "shard-10".
  std::map<const SubGroupPolicy*, std::map<std::pair<size_t, std::string>, Records>> by_policy;
  Branch rest;
  for (PodRecord* record : root.pods) {
    const auto [policy, name] = sub_group_of(group, record->pod);
    (policy ? by_policy[policy][{name.size(), name}] : rest.pods).push_back(record);
  }
  root.is_leaf = false;
  // Pods in no sub-group make up the minimum first, as they do so one by one.
  root.children.push_back(std::move(rest));
  for (const SubGroupPolicy& policy : group.terms->sub_groups) {
    root.children.push_back(branch_of_policy(group, policy, std::move(by_policy[&policy])));
    root.quorum.pods = std::max(root.quorum.pods, std::min(1, policy.minimum));
  }
}

Branch branch_of_part(const Group& part, std::map<std::string, Records>& pods) {
  Branch branch{.section = part.name + '-',
                .name = part.name,
                .wish = part.wish,
                .quorum = *part.quorum,
                .is_leaf = part.children.empty()};
  if (branch.is_leaf) branch.pods = std::move(pods[part.name]);
  for (const Group& child : part.children) {
    std::ranges::copy(branch.children.emplace_back(branch_of_part(child, pods)).pods,
                      std::back_inserter(branch.pods));
  }
  return branch;
}

Branches branches_of_pod_gang(const dialects::grove::PodGang& gang, const Records& pods) {
  Branches branches;
  std::map<std::string, Records> by_group;
  for (PodRecord* record : pods) {
    const std::string* name = gang.group_of(record->pod);
    (name ? by_group[*name] : branches.strays).push_back(record);
  }
  branches.root = branch_of_part(gang.tree, by_group);
  return branches;
}

class NestedGroups {
 public:
  NestedGroups(const Assembly& top, const Stage& stage) : top_(top), stage_(stage) {}

  Branch branch_of(const PodGroup& group, Records pods) {
    const bool is_top = &group == top_.group.get();
    Branch branch{.section = is_top ? "" : group.metadata.name + '-',
                  .name = group.metadata.name,
                  .wish = one_domain_of(group.topology_key),
                  .quorum = {.is_optional = !is_top},
                  .is_leaf = group.type() != dialects::kCompositeType,
                  .falls_whole = group.falls_whole,
                  .lacking = "its groups",
                  .pods = std::move(pods)};
    (branch.is_leaf ? branch.quorum.pods : branch.quorum.children) = group.minimum;
    if (!group.problem.empty() && !problem)
      problem = {.message = fmt::format("{}: {}", group.metadata.name, group.problem)};
    if (branch.is_leaf) return branch;
    std::map<Identity, Records> below;
    for (PodRecord* record : branch.pods) {
      if (const Assembly* child = child_with(group, record->pod))
        below[*child->identity].push_back(record);
    }
    for (auto& [identity, own] : below)
      branch.children.push_back(branch_of(*stage_.find(identity)->group, std::move(own)));
    std::ranges::stable_sort(branch.children, {},
                             [](const Branch& one) { return one.pods.size(); });
    return branch;
  }

  std::optional<Blocker> problem;

 private:
  // Null only for a pod that has gone, and its group with it.
  const Assembly* child_with(const PodGroup& parent, const dialects::Pod& pod) const {
    const dialects::GroupLink& link = *pod.spec.common->link;
    const Assembly* next = stage_.find(Identity::of(pod.metadata.space, link.name, link.type));
    for (size_t depth = 0; depth <= dialects::kMaxGroupDepth; ++depth) {
      if (!next || !next->group || !next->group->owner) break;
      const dialects::Owner& owner = *next->group->owner;
      if (owner.name == parent.metadata.name) return next;
      next = stage_.find(Identity::of(pod.metadata.space, owner.name, owner.kind));
    }
    return nullptr;
  }

  const Assembly& top_;
  const Stage& stage_;
};

}  // namespace

Branches branches_of(const Assembly& assembly, const Records& pods, const Stage& stage) {
  const PodGroup& top = *assembly.group;
  if (top.pod_gang) return branches_of_pod_gang(*top.pod_gang, pods);
  NestedGroups nested(assembly, stage);
  Branch root = nested.branch_of(top, pods);
  if (top.type() == dialects::kGroupListType)
    root.quorum.pods = top.entries.at(assembly.annex->pod_set);
  if (top.terms) add_volcano_terms(top, root);
  return {.root = std::move(root), .problem = std::move(nested.problem)};
}

std::optional<std::string> section_of(const Assembly& assembly, const dialects::Pod& pod) {
  const PodGroup& top = *assembly.group;
  if (top.pod_gang) {
    const std::string* name = top.pod_gang->group_of(pod);
    return name ? std::optional(*name + '-') : std::nullopt;
  }
  if (top.type() == dialects::kCompositeType) return pod.spec.common->link->name + '-';
  const auto [policy, name] = sub_group_of(top, pod);
  return policy ? name + '-' : "";
}

}  // namespace muster::assembly
