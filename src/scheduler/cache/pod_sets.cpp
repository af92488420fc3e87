#include "scheduler/cache/pod_sets.h"

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/group_ranks.h"

namespace muster::cache {
namespace {

// An admission refers to the pod set by this name, so the name must not depend on one pod.
std::string stable_name(const dialects::Pod& pod, size_t index) {
  return pod.membership->role.empty() ? fmt::format("set-{}", index) : pod.membership->role;
}

// Adds a pod set to a pod set group, which takes the strictest topology request of its pod sets.
void join(Group& parent, Group child, Workload& workload) {
  using enum TopologyRequest::Kind;
  const TopologyRequest& request = child.topology_request;
  if (request.kind == Required && parent.topology_request.kind == Required &&
      request.level != parent.topology_request.level) {
    block(workload,
          {.message = fmt::format("the pod set group {} requires both {} and {}", parent.name,
                                  parent.topology_request.level, request.level)});
  }
  if (!request.level.empty() && parent.topology_request.kind != Required)
    parent.topology_request = {request.kind, request.level};
  parent.children.push_back(std::move(child));
}

}  // namespace

std::vector<PodSetDraft> split_by_role(const PodRecords& by_rank, bool queued) {
  std::vector<PodSetDraft> sets;
  std::map<RoleKey, size_t> by_role;
  for (const PodRecord* record : by_rank) {
    if (!record) continue;
    const auto [entry, added] = by_role.try_emplace(role_of(*record), sets.size());
    if (added) {
      const dialects::PodSetTopology& network = record->pod.spec.common->network;
      const std::string name =
          queued ? stable_name(record->pod, sets.size()) : record->pod.metadata.name;
      sets.push_back(
          {{name, network.topology}, network.pod_set_group, 0, record->pod.spec.shape->requests});
    }
    PodSetDraft& set = sets[entry->second];
    const int position = set.size++;
    if (record->pod.live()) {
      set.group.members.push_back(member_of(*record, position));
    } else if (!record->pod.completed()) {
      set.group.members.push_back(
          {PodId::None, record->first_rank + *record->rank, position, record->profile});
    }
  }
  return sets;
}

Group arrange_pod_sets(std::vector<PodSetDraft> sets, Workload& workload) {
  if (sets.size() == 1) return std::move(sets[0].group);
  Group root;
  std::map<std::string, size_t> parents;
  for (auto& [group, pod_set_group, size, requests] : sets) {
    if (pod_set_group.empty()) {
      root.children.push_back(std::move(group));
      continue;
    }
    const auto [parent, added] = parents.try_emplace(pod_set_group, root.children.size());
    if (added) root.children.push_back({.name = pod_set_group, .shares_flavors = true});
    join(root.children[parent->second], std::move(group), workload);
  }
  if (root.children.size() != 1) return root;
  return std::move(root.children[0]);
}

Member member_of(const PodRecord& record, int position) {
  return {.pod = record.blocker ? PodId::None : record.id,
          .rank = record.first_rank + record.rank.value_or(0),
          .position = position,
          .profile = record.profile};
}

void confine(Group& group, const TopologyRequest& request) {
  if (request.level.empty()) return;
  if (group.topology_request.kind == TopologyRequest::Kind::None) {
    group.topology_request = {request.kind, request.level, group.topology_request.slices,
                              request.any_label};
  } else {
    group = {.topology_request = request, .children = {std::move(group)}};
  }
}

}  // namespace muster::cache
