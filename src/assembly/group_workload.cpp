#include <algorithm>

#include <fmt/format.h>

#include "assembly/group_ranks.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using Records = std::vector<PodRecord*>;
using dialects::Phase;

struct PodSet {
  Group group;
  std::string together_with;
  int size = 0;  // with the members that have finished
};

Records gone_pods(Assembly& assembly) {
  Records gone;
  for (const auto& [id, record] : assembly.pods) {
    if (!record->pod.live() && !record->retired) gone.push_back(record);
  }
  for (PodRecord& record : assembly.departed) gone.push_back(&record);
  return gone;
}

// Once all have succeeded, new pods under the group's name are a new run.
void retire_finished_run(Assembly& assembly) {
  const Records gone = gone_pods(assembly);
  const int64_t done = std::ranges::count(gone, Phase::Succeeded,
                                          [](const PodRecord* one) { return one->pod.phase; });
  if (done == 0 || done < gone[0]->pod.membership.total) return;
  for (PodRecord* record : gone) record->retired = true;
  assembly.departed.clear();
}

std::optional<Blocker> find_nonsense(const Records& live) {
  const dialects::Pod& first = live[0]->pod;
  for (const PodRecord* record : live) {
    const dialects::Pod& pod = record->pod;
    if (pod.membership.total == 0) {
      return Blocker{.message = fmt::format("pod {}: {}", pod.metadata.name, pod.spec.problem)};
    }
    if (pod.membership.total != first.membership.total) {
      return Blocker{.message = fmt::format(
                         "its pods disagree on the group's total count: {} says {} and {} says {}",
                         first.metadata.name, first.membership.total, pod.metadata.name,
                         pod.membership.total)};
    }
  }
  if (std::ssize(live) <= first.membership.total) return std::nullopt;
  return Blocker{.message = fmt::format("has {} pods, but its total count is {}", live.size(),
                                        first.membership.total)};
}

std::vector<PodSet> split_by_role(const Records& seats, Workload& workload) {
  std::vector<PodSet> sets;
  std::map<Role, size_t> by_role;
  for (const PodRecord* record : seats) {
    if (!record) continue;
    const auto [entry, added] = by_role.try_emplace(role_of(*record), sets.size());
    if (added) {
      const dialects::NetworkRequest& network = record->pod.spec.network;
      sets.push_back({{record->pod.metadata.name, network.wish}, network.together_with});
    }
    PodSet& set = sets[entry->second];
    const int position = set.size++;
    if (record->pod.live()) {
      add_member(workload, set.group, *record, position);
    } else if (record->pod.phase != Phase::Succeeded) {
      set.group.members.push_back({PodId::None, *record->rank, position, record->profile});
    }
  }
  return sets;
}

// The strictest wish of the pod sets holds for them together.
void join(Group& parent, Group child, Workload& workload) {
  using Kind = TopologyWish::Kind;
  const TopologyWish& wish = child.wish;
  if (wish.kind == Kind::Required && parent.wish.kind == Kind::Required &&
      wish.level != parent.wish.level) {
    block(workload, {.message = fmt::format("the pod set group {} requires both {} and {}",
                                            parent.name, parent.wish.level, wish.level)});
  }
  if (!wish.level.empty() && parent.wish.kind != Kind::Required)
    parent.wish = {wish.kind, wish.level};
  parent.children.push_back(std::move(child));
}

Group arrange(std::vector<PodSet> sets, Workload& workload) {
  if (sets.size() == 1) {
    sets[0].group.name = kOnlyPodSet;
    return std::move(sets[0].group);
  }
  Group root;
  std::map<std::string, size_t> parents;
  for (auto& [group, together_with, size] : sets) {
    if (together_with.empty()) {
      root.children.push_back(std::move(group));
      continue;
    }
    const auto [parent, added] = parents.try_emplace(together_with, root.children.size());
    if (added) root.children.push_back({.name = together_with});
    join(root.children[parent->second], std::move(group), workload);
  }
  if (root.children.size() > 1) return root;
  return std::move(root.children[0]);
}

}  // namespace

Workload group_workload(Assembly& assembly) {
  retire_finished_run(assembly);
  Records live;
  Workload workload{.priority = INT32_MIN, .created = kNever};
  for (const auto& [id, record] : assembly.pods) {
    if (!record->pod.live()) continue;
    live.push_back(record);
    workload.priority = std::max(workload.priority, record->pod.spec.priority.value_or(0));
    workload.created = std::min(workload.created, record->pod.metadata.created);
  }
  if (live.empty()) return {};
  workload.blocker = find_nonsense(live);
  if (workload.blocker) return workload;

  const int total = live[0]->pod.membership.total;
  const Records seats = assign_ranks(live, gone_pods(assembly), total);
  const int64_t present = std::ranges::count_if(seats, [](const PodRecord* record) {
    return record && (record->pod.live() || record->pod.phase == Phase::Succeeded);
  });
  check_complete(workload, present, total);
  std::vector<PodSet> sets = split_by_role(seats, workload);
  for (const PodSet& set : sets) {
    if (present == total) check_slices(workload, set.group.wish, set.size);
  }
  workload.root = arrange(std::move(sets), workload);
  std::erase_if(assembly.departed, [](const PodRecord& record) { return !record.rank; });
  return workload;
}

}  // namespace muster::assembly
