#include <algorithm>

#include <fmt/format.h>

#include "assembly/group_ranks.h"
#include "assembly/pod_sets.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

Records gone_pods(Assembly& assembly) {
  Records gone;
  for (const auto& [id, record] : assembly.pods) {
    if (!record->pod.live() && !record->retired) gone.push_back(record);
  }
  for (PodRecord& record : assembly.departed) gone.push_back(&record);
  return gone;
}

Records live_pods_of(const Assembly& assembly) {
  Records live;
  for (const auto& [id, record] : assembly.pods) {
    if (record->pod.live()) live.push_back(record);
  }
  return live;
}

// A pod that came while others of the run were left is still a replacement.
bool follow_unretriable_run(const Records& live, const Records& gone) {
  const auto is_unretriable = [](const PodRecord* one) {
    return !one->pod.membership->is_retriable && !one->pod.membership->is_serving;
  };
  if (live.empty() || std::ranges::none_of(gone, is_unretriable)) return false;
  Time ended = {};
  for (const PodRecord* one : gone)
    ended =
        std::max(ended, one->pod.stopped == kNever ? one->pod.metadata.created : one->pod.stopped);
  return std::ranges::all_of(live, [&](const PodRecord* one) {
    return !one->pod.bound() && one->pod.metadata.created > ended;
  });
}

// Once all have succeeded, or have ended and may not be retried, new pods under the group's name
// are a new run.
void retire_finished_run(Assembly& assembly, const Records& live) {
  const Records gone = gone_pods(assembly);
  const int64_t done =
      std::ranges::count_if(gone, [](const PodRecord* one) { return one->pod.completed(); });
  const bool has_succeeded = done > 0 && done >= gone[0]->pod.membership->total;
  if (!has_succeeded && !follow_unretriable_run(live, gone)) return;
  for (PodRecord* record : gone) record->retired = true;
  assembly.departed.clear();
}

Workload outline_group(const Records& pods) {
  Workload workload{.priority = INT32_MIN, .created = kNever};
  for (const PodRecord* record : pods) {
    workload.priority = std::max(workload.priority, record->pod.spec.common->priority.value_or(0));
    workload.preempts = workload.preempts && record->pod.spec.common->preempts;
    workload.created = std::min(workload.created, record->pod.metadata.created);
  }
  return workload;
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

// A group that may lack pods counts those that it does not wait for, too.
int64_t count_present(const Records& seats, bool may_lack_pods, bool is_serving) {
  return std::ranges::count_if(seats, [&](const PodRecord* record) {
    if (!record) return may_lack_pods;
    return record->pod.live() || record->pod.completed() || (may_lack_pods && is_serving);
  });
}

// The pods that are there do not wait for those that are to come, for which room is held. Only a
// serving group treats the replacements of its pods so too.
void do_without_absent(const Records& seats, bool is_serving, bool awaits_arrivals,
                       std::vector<PodSet>& sets) {
  for (PodSet& set : sets) {
    for (Member& member : set.group.members) {
      const PodRecord* holder = seats[member.rank];
      member.late =
          !holder || (holder->pod.live() ? awaits_arrivals && holder->waiting() : is_serving);
      if (sets.size() == 1) member.position = member.rank;
    }
  }
}

}  // namespace

Workload group_workload(Assembly& assembly) {
  Records live = live_pods_of(assembly);
  retire_finished_run(assembly, live);
  const Records gone = gone_pods(assembly);
  if (live.empty() && (gone.empty() || !awaits_replacements(assembly))) return {};
  Workload workload = outline_group(live.empty() ? gone : live);
  drop_strays(live);
  if (!live.empty()) workload.blocker = find_nonsense(live);
  if (workload.blocker) return workload;

  const dialects::Membership& terms = *(live.empty() ? gone : live)[0]->pod.membership;
  const Records seats = assign_ranks(live, gone, terms.total);
  const bool runs =
      std::ranges::any_of(live, [](const PodRecord* one) { return one->pod.bound(); });
  const bool may_lack_pods =
      terms.is_admitted_fast || (terms.is_serving && (runs || awaits_replacements(assembly)));
  const int64_t present = count_present(seats, may_lack_pods, terms.is_serving);
  check_complete(workload, present, terms.total);
  std::vector<PodSet> sets = split_by_role(seats, !assembly.queue.empty());
  if (sets.empty()) return {};
  for (const PodRecord* record : seats) {
    if (record && record->pod.live()) heed_hindrance(workload, *record);
  }
  if (may_lack_pods || (runs && was_never_whole(live))) add_unknown_members(seats, sets.back());
  if (may_lack_pods)
    do_without_absent(seats, terms.is_serving, runs && (terms.is_serving || gone.empty()), sets);
  for (const PodSet& set : sets) {
    if (present == terms.total) check_slices(workload, set.group.wish, set.size);
  }
  if (sets.size() == 1) sets[0].group.name = kOnlyPodSet;
  workload.root = arrange(std::move(sets), workload);
  std::erase_if(assembly.departed, [](const PodRecord& record) { return !record.rank; });
  return workload;
}

}  // namespace muster::assembly
