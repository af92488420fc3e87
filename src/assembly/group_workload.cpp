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

// A pod that disagrees with those that run must not keep them from being mended or released.
void drop_strays(Records& live) {
  const auto bound =
      std::ranges::find_if(live, [](const PodRecord* one) { return one->pod.bound(); });
  if (bound == live.end()) return;
  const int total = (*bound)->pod.membership.total;
  std::erase_if(live, [&](const PodRecord* one) {
    return !one->pod.bound() && one->pod.membership.total != total;
  });
}

// Of a group that Muster bound whole, a member that has left no trace may well have succeeded.
bool was_never_whole(const Records& live) {
  return std::ranges::any_of(
      live, [](const PodRecord* one) { return !one->pod.bound_rank && one->steered; });
}

void add_unknown_members(const Records& seats, PodSet& like) {
  std::vector<Member>& members = like.group.members;
  if (members.empty()) return;
  for (int rank = 0; rank < std::ssize(seats); ++rank) {
    if (!seats[rank]) members.push_back({PodId::None, rank, like.size++, members[0].profile});
  }
  std::ranges::sort(members, {}, &Member::rank);
}

// An admission goes by this name, so it must outlast the pod that gave it.
std::string lasting_name(const dialects::Pod& pod, size_t index) {
  return pod.membership.role.empty() ? fmt::format("set-{}", index) : pod.membership.role;
}

std::vector<PodSet> split_by_role(const Records& seats, bool queued, Workload& workload) {
  std::vector<PodSet> sets;
  std::map<Role, size_t> by_role;
  for (const PodRecord* record : seats) {
    if (!record) continue;
    const auto [entry, added] = by_role.try_emplace(role_of(*record), sets.size());
    if (added) {
      const dialects::NetworkRequest& network = record->pod.spec.network;
      const std::string name =
          queued ? lasting_name(record->pod, sets.size()) : record->pod.metadata.name;
      sets.push_back({{name, network.wish}, network.together_with});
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
    workload.preempts = workload.preempts && record->pod.spec.preempts;
    workload.created = std::min(workload.created, record->pod.metadata.created);
  }
  if (live.empty()) return {};
  drop_strays(live);
  workload.blocker = find_nonsense(live);
  if (workload.blocker) return workload;

  const int total = live[0]->pod.membership.total;
  const Records seats = assign_ranks(live, gone_pods(assembly), total);
  const int64_t present = std::ranges::count_if(seats, [](const PodRecord* record) {
    return record && (record->pod.live() || record->pod.phase == Phase::Succeeded);
  });
  check_complete(workload, present, total);
  std::vector<PodSet> sets = split_by_role(seats, !assembly.queue.empty(), workload);
  if (was_never_whole(live) &&
      std::ranges::any_of(live, [](const PodRecord* one) { return one->pod.bound(); }))
    add_unknown_members(seats, sets.back());
  for (const PodSet& set : sets) {
    if (present == total) check_slices(workload, set.group.wish, set.size);
  }
  workload.root = arrange(std::move(sets), workload);
  std::erase_if(assembly.departed, [](const PodRecord& record) { return !record.rank; });
  return workload;
}

}  // namespace muster::assembly
