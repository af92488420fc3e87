#include "scheduler/cache/gangs/group_tree.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {
namespace {

using dialects::PodGroup;
using dialects::SubGroupPolicy;

// The pod's sub-group: its policy and its name. The policy is null if the pod is in none.
std::pair<const SubGroupPolicy*, std::string> sub_group_of(const PodGroup& group,
                                                           const dialects::Pod& pod) {
  for (const SubGroupPolicy& policy : group.options->sub_groups) {
    const auto has = [&](const std::string& key) { return pod.spec.labels.find(key) != nullptr; };
    if (!matches(policy.pods, pod.spec.labels) || !std::ranges::all_of(policy.keys, has)) continue;
    std::string name = policy.name;
    for (const std::string& key : policy.keys) name += '-' + *pod.spec.labels.find(key);
    return {&policy, std::move(name)};
  }
  return {};
}

GroupNode node_of_policy(const PodGroup& group, const SubGroupPolicy& policy,
                         std::map<std::pair<size_t, std::string>, PodRecords> sub_groups) {
  GroupNode node{.quorum = {.children = policy.minimum},
                 .is_leaf = false,
                 .children_noun = "the sub-groups of " + policy.name};
  for (auto& [key, pods] : sub_groups) {
    std::ranges::copy(pods, std::back_inserter(node.pods));
    node.children.push_back({.prefix = key.second + '-',
                             .name = group.metadata.name + '-' + key.second,
                             .topology = policy.topology,
                             .quorum = {.pods = policy.size, .is_optional = true},
                             .pods = std::move(pods)});
  }
  return node;
}

void add_group_options(const PodGroup& group, GroupNode& root) {
  root.topology = group.options->topology;
  root.quorum.label = dialects::kTaskLabel;
  root.quorum.pods_by_label = group.options->role_minimums;
  if (group.options->sub_groups.empty()) return;
  // The key includes the name's length, so that "shard-2" comes before "shard-10".
  std::map<const SubGroupPolicy*, std::map<std::pair<size_t, std::string>, PodRecords>> by_policy;
  GroupNode rest;
  for (PodRecord* record : root.pods) {
    const auto [policy, name] = sub_group_of(group, record->pod);
    (policy ? by_policy[policy][{name.size(), name}] : rest.pods).push_back(record);
  }
  root.is_leaf = false;
  // Pods in no sub-group come first, since they can make up the minimum one pod at a time.
  root.children.push_back(std::move(rest));
  for (const SubGroupPolicy& policy : group.options->sub_groups) {
    root.children.push_back(node_of_policy(group, policy, std::move(by_policy[&policy])));
    root.quorum.pods = std::max(root.quorum.pods, std::min(1, policy.minimum));
  }
}

GroupNode node_of_part(const Group& part, std::map<std::string, PodRecords>& pods) {
  GroupNode node{.prefix = part.name + '-',
                 .name = part.name,
                 .topology = part.topology_request,
                 .quorum = *part.quorum,
                 .is_leaf = part.children.empty()};
  if (node.is_leaf) node.pods = std::move(pods[part.name]);
  for (const Group& child : part.children) {
    std::ranges::copy(node.children.emplace_back(node_of_part(child, pods)).pods,
                      std::back_inserter(node.pods));
  }
  return node;
}

GroupTree tree_of_pod_gang(const dialects::grove::PodGang& gang, const PodRecords& pods) {
  GroupTree group_tree;
  std::map<std::string, PodRecords> by_group;
  for (PodRecord* record : pods) {
    const std::string* name = gang.group_of(record->pod);
    (name ? by_group[*name] : group_tree.unmatched).push_back(record);
  }
  group_tree.root = node_of_part(gang.tree, by_group);
  return group_tree;
}

// Builds the tree of a PodGroup, or of a CompositePodGroup and the groups below it.
class NestedGroups {
 public:
  NestedGroups(const PodGroup& top, const SplitContext& context) : top_(top), context_(context) {}

  GroupNode node_of(const PodGroup& group, PodRecords pods) {
    const bool is_top = &group == &top_;
    GroupNode node{.prefix = is_top ? "" : group.metadata.name + '-',
                   .name = group.metadata.name,
                   .topology = one_domain_of(group.topology_key),
                   .quorum = {.is_optional = !is_top},
                   .is_leaf = group.type() != dialects::kCompositeType,
                   .is_evicted_whole = group.is_disrupted_whole,
                   .children_noun = "its groups",
                   .pods = std::move(pods)};
    (node.is_leaf ? node.quorum.pods : node.quorum.children) = group.minimum;
    if (!group.error.empty() && !error)
      error = {.message = fmt::format("{}: {}", group.metadata.name, group.error)};
    if (node.is_leaf) return node;
    std::map<WorkloadKey, PodRecords> below;
    for (PodRecord* record : node.pods) {
      if (const WorkloadEntry* child = child_with(group, record->pod))
        below[*child->key].push_back(record);
    }
    for (auto& [key, own] : below)
      node.children.push_back(node_of(*context_.find_group(key), std::move(own)));
    std::ranges::stable_sort(node.children, {},
                             [](const GroupNode& one) { return one.pods.size(); });
    return node;
  }

  std::optional<Blocker> error;

 private:
  // The child group of `parent` that contains the pod. Null only if the pod and its group were
  // deleted.
  const WorkloadEntry* child_with(const PodGroup& parent, const dialects::Pod& pod) const {
    const dialects::GroupLink& link = *pod.spec.common->link;
    const WorkloadEntry* next =
        context_.find(WorkloadKey::of(pod.metadata.ns, link.name, link.type));
    for (size_t depth = 0; depth <= dialects::kMaxGroupDepth; ++depth) {
      const PodGroup* group = next ? next->owner->as<PodGroup>() : nullptr;
      if (!group || !group->owner) break;
      const dialects::OwnerReference& owner = *group->owner;
      if (owner.name == parent.metadata.name) return next;
      next = context_.find(WorkloadKey::of(pod.metadata.ns, owner.name, owner.kind));
    }
    return nullptr;
  }

  const PodGroup& top_;
  const SplitContext& context_;
};

}  // namespace

GroupTree group_tree_of(const WorkloadEntry& entry, const PodGroup& top, const PodRecords& pods,
                        const SplitContext& context) {
  if (top.pod_gang) return tree_of_pod_gang(*top.pod_gang, pods);
  NestedGroups nested(top, context);
  GroupNode root = nested.node_of(top, pods);
  if (top.type() == dialects::kGroupListType)
    root.quorum.pods = top.entries.at(entry.as_child->pod_set);
  if (top.options) add_group_options(top, root);
  return {.root = std::move(root), .error = std::move(nested.error)};
}

std::optional<std::string> leaf_prefix_of(const PodGroup& top, const dialects::Pod& pod) {
  if (top.pod_gang) {
    const std::string* name = top.pod_gang->group_of(pod);
    return name ? std::optional(*name + '-') : std::nullopt;
  }
  if (top.type() == dialects::kCompositeType) return pod.spec.common->link->name + '-';
  const auto [policy, name] = sub_group_of(top, pod);
  return policy ? name + '-' : "";
}

}  // namespace muster::cache
