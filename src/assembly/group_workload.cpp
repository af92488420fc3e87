#include <algorithm>

#include <fmt/format.h>

#include "assembly/group_ranks.h"
#include "assembly/pod_sets.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Phase;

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
  if (done == 0 || done < gone[0]->pod.membership->total) return;
  for (PodRecord* record : gone) record->retired = true;
  assembly.departed.clear();
}

std::optional<Blocker> find_nonsense(const Records& live) {
  const dialects::Pod& first = live[0]->pod;
  for (const PodRecord* record : live) {
    const dialects::Pod& pod = record->pod;
    if (pod.membership->total == 0) {
      return Blocker{.message =
                         fmt::format("pod {}: {}", pod.metadata.name, pod.spec.common->problem)};
    }
    if (pod.membership->total != first.membership->total) {
      return Blocker{.message = fmt::format(
                         "its pods disagree on the group's total count: {} says {} and {} says {}",
                         first.metadata.name, first.membership->total, pod.metadata.name,
                         pod.membership->total)};
    }
  }
  if (std::ssize(live) <= first.membership->total) return std::nullopt;
  return Blocker{.message = fmt::format("has {} pods, but its total count is {}", live.size(),
                                        first.membership->total)};
}

// A pod that disagrees with those that run must not keep them from being mended or released.
void drop_strays(Records& live) {
  const auto bound =
      std::ranges::find_if(live, [](const PodRecord* one) { return one->pod.bound(); });
  if (bound == live.end()) return;
  const int total = (*bound)->pod.membership->total;
  std::erase_if(live, [&](const PodRecord* one) {
    return !one->pod.bound() && one->pod.membership->total != total;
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

}  // namespace

Workload group_workload(Assembly& assembly) {
  retire_finished_run(assembly);
  Records live;
  Workload workload{.priority = INT32_MIN, .created = kNever};
  for (const auto& [id, record] : assembly.pods) {
    if (!record->pod.live()) continue;
    live.push_back(record);
    workload.priority = std::max(workload.priority, record->pod.spec.common->priority.value_or(0));
    workload.preempts = workload.preempts && record->pod.spec.common->preempts;
    workload.created = std::min(workload.created, record->pod.metadata.created);
  }
  if (live.empty()) return {};
  drop_strays(live);
  workload.blocker = find_nonsense(live);
  if (workload.blocker) return workload;

  const int total = live[0]->pod.membership->total;
  const Records seats = assign_ranks(live, gone_pods(assembly), total);
  const int64_t present = std::ranges::count_if(seats, [](const PodRecord* record) {
    return record && (record->pod.live() || record->pod.phase == Phase::Succeeded);
  });
  check_complete(workload, present, total);
  std::vector<PodSet> sets = split_by_role(seats, !assembly.queue.empty());
  for (const PodRecord* record : seats) {
    if (record && record->pod.live()) heed_hindrance(workload, *record);
  }
  if (was_never_whole(live) &&
      std::ranges::any_of(live, [](const PodRecord* one) { return one->pod.bound(); }))
    add_unknown_members(seats, sets.back());
  for (const PodSet& set : sets) {
    if (present == total) check_slices(workload, set.group.wish, set.size);
  }
  if (sets.size() == 1) sets[0].group.name = kOnlyPodSet;
  workload.root = arrange(std::move(sets), workload);
  std::erase_if(assembly.departed, [](const PodRecord& record) { return !record.rank; });
  return workload;
}

}  // namespace muster::assembly
