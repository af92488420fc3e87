#include "assembly/pod_sets.h"

#include <fmt/format.h>

#include "assembly/group_ranks.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

// An admission goes by this name, so it must outlast the pod that gave it.
std::string lasting_name(const dialects::Pod& pod, size_t index) {
  return pod.membership->role.empty() ? fmt::format("set-{}", index) : pod.membership->role;
}

// The strictest wish of the pod sets holds for them together.
void join(Group& parent, Group child, Workload& workload) {
  using enum TopologyWish::Kind;
  const TopologyWish& wish = child.wish;
  if (wish.kind == Required && parent.wish.kind == Required && wish.level != parent.wish.level) {
    block(workload, {.message = fmt::format("the pod set group {} requires both {} and {}",
                                            parent.name, parent.wish.level, wish.level)});
  }
  if (!wish.level.empty() && parent.wish.kind != Required) parent.wish = {wish.kind, wish.level};
  parent.children.push_back(std::move(child));
}

}  // namespace

std::vector<PodSet> split_by_role(const Records& seats, bool queued) {
  std::vector<PodSet> sets;
  std::map<Likeness, size_t> by_role;
  for (const PodRecord* record : seats) {
    if (!record) continue;
    const auto [entry, added] = by_role.try_emplace(role_of(*record), sets.size());
    if (added) {
      const dialects::NetworkRequest& network = record->pod.spec.common->network;
      const std::string name =
          queued ? lasting_name(record->pod, sets.size()) : record->pod.metadata.name;
      sets.push_back(
          {{name, network.wish}, network.together_with, 0, record->pod.spec.shape->requests});
    }
    PodSet& set = sets[entry->second];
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

Group arrange(std::vector<PodSet> sets, Workload& workload) {
  if (sets.size() == 1) return std::move(sets[0].group);
  Group root;
  std::map<std::string, size_t> parents;
  for (auto& [group, together_with, size, requests] : sets) {
    if (together_with.empty()) {
      root.children.push_back(std::move(group));
      continue;
    }
    const auto [parent, added] = parents.try_emplace(together_with, root.children.size());
    if (added) root.children.push_back({.name = together_with, .shares_flavors = true});
    join(root.children[parent->second], std::move(group), workload);
  }
  if (root.children.size() != 1) return root;
  return std::move(root.children[0]);
}

}  // namespace muster::assembly
