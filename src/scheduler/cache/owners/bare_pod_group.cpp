#include "scheduler/cache/owners/bare_pod_group.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/group_ranks.h"
#include "scheduler/cache/pod_sets.h"
#include "scheduler/cache/workload_progress.h"

namespace muster::cache {
namespace {

PodRecords gone_pods(WorkloadEntry& entry) {
  PodRecords gone;
  for (const auto& [id, record] : entry.pods) {
    if (!record->pod.live() && !record->is_of_past_run) gone.push_back(record);
  }
  for (PodRecord& record : entry.deleted_pods) gone.push_back(&record);
  return gone;
}

PodRecords live_pods_of(const WorkloadEntry& entry) {
  PodRecords live;
  for (const auto& [id, record] : entry.pods) {
    if (record->pod.live()) live.push_back(record);
  }
  return live;
}

// Whether all live pods were created after a run that may not be retried had ended. A pod that was
// created while that run still had pods is a replacement.
bool starts_after_unretriable_run(const PodRecords& live, const PodRecords& gone) {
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

// A run is over once all its pods have succeeded, or have ended and may not be retried. Later pods
// with the group's name start another run.
void retire_finished_run(WorkloadEntry& entry, const PodRecords& live) {
  const PodRecords gone = gone_pods(entry);
  const int64_t done =
      std::ranges::count_if(gone, [](const PodRecord* one) { return one->pod.completed(); });
  const bool has_succeeded = done > 0 && done >= gone[0]->pod.membership->total;
  if (!has_succeeded && !starts_after_unretriable_run(live, gone)) return;
  for (PodRecord* record : gone) record->is_of_past_run = true;
  entry.deleted_pods.clear();
}

Workload outline_group(const PodRecords& pods) {
  Workload workload{.priority = INT32_MIN, .created = kNever};
  for (const PodRecord* record : pods) {
    workload.priority = std::max(workload.priority, record->pod.spec.common->priority.value_or(0));
    workload.preempts = workload.preempts && record->pod.spec.common->preempts;
    workload.created = std::min(workload.created, record->pod.metadata.created);
  }
  return workload;
}

std::optional<Blocker> check_total_count(const PodRecords& live) {
  const dialects::Pod& first = live[0]->pod;
  for (const PodRecord* record : live) {
    const dialects::Pod& pod = record->pod;
    if (pod.membership->total == 0) {
      return Blocker{.message =
                         fmt::format("pod {}: {}", pod.metadata.name, pod.spec.common->error)};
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

// A waiting pod with another total count must not keep the bound pods from being repaired or
// evicted.
void drop_disagreeing_pods(PodRecords& live) {
  const auto bound =
      std::ranges::find_if(live, [](const PodRecord* one) { return one->pod.bound(); });
  if (bound == live.end()) return;
  const int total = (*bound)->pod.membership->total;
  std::erase_if(live, [&](const PodRecord* one) {
    return !one->pod.bound() && one->pod.membership->total != total;
  });
}

// Whether some pod was not bound as a member of the whole group. If Muster did bind the whole
// group, a member that has left no trace may have succeeded, and gets no placeholder.
bool was_never_whole(const PodRecords& live) {
  return std::ranges::any_of(
      live, [](const PodRecord* one) { return !one->pod.bound_rank && one->is_managed; });
}

void add_unknown_members(const PodRecords& by_rank, PodSetDraft& like) {
  std::vector<Member>& members = like.group.members;
  if (members.empty()) return;
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    if (!by_rank[rank]) members.push_back({PodId::None, rank, like.size++, members[0].profile});
  }
  std::ranges::sort(members, {}, &Member::rank);
}

// If the group may start without some pods, the pods that it does not wait for count as present.
int64_t count_present(const PodRecords& by_rank, bool may_lack_pods, bool is_serving) {
  return std::ranges::count_if(by_rank, [&](const PodRecord* record) {
    if (!record) return may_lack_pods;
    return record->pod.live() || record->pod.completed() || (may_lack_pods && is_serving);
  });
}

// The existing pods do not wait for the pods still to come, for which capacity is held. Only a
// serving group also does without the replacements of lost pods.
void mark_absent_late(const PodRecords& by_rank, bool is_serving, bool awaits_arrivals,
                      std::vector<PodSetDraft>& sets) {
  for (PodSetDraft& set : sets) {
    for (Member& member : set.group.members) {
      const PodRecord* holder = by_rank[member.rank];
      member.late =
          !holder || (holder->pod.live() ? awaits_arrivals && holder->waiting() : is_serving);
      if (sets.size() == 1) member.position = member.rank;
    }
  }
}

}  // namespace

Workload group_workload(WorkloadEntry& entry) {
  PodRecords live = live_pods_of(entry);
  retire_finished_run(entry, live);
  const PodRecords gone = gone_pods(entry);
  if (live.empty() && (gone.empty() || !awaits_replacements(entry))) return {};
  Workload workload = outline_group(live.empty() ? gone : live);
  drop_disagreeing_pods(live);
  if (!live.empty()) workload.blocker = check_total_count(live);
  if (workload.blocker) return workload;

  const dialects::PodGroupMembership& terms = *(live.empty() ? gone : live)[0]->pod.membership;
  const PodRecords by_rank = assign_ranks(live, gone, terms.total);
  const bool runs =
      std::ranges::any_of(live, [](const PodRecord* one) { return one->pod.bound(); });
  const bool may_lack_pods =
      terms.is_admitted_fast || (terms.is_serving && (runs || awaits_replacements(entry)));
  const int64_t present = count_present(by_rank, may_lack_pods, terms.is_serving);
  check_complete(workload, present, terms.total);
  std::vector<PodSetDraft> sets = split_by_role(by_rank, !entry.queue.empty());
  if (sets.empty()) return {};
  for (const PodRecord* record : by_rank) {
    if (record && record->pod.live()) block_on_pod(workload, *record);
  }
  if (may_lack_pods || (runs && was_never_whole(live))) add_unknown_members(by_rank, sets.back());
  if (may_lack_pods)
    mark_absent_late(by_rank, terms.is_serving, runs && (terms.is_serving || gone.empty()), sets);
  for (const PodSetDraft& set : sets) {
    if (present == terms.total) check_slices(workload, set.group.topology_request, set.size);
  }
  if (sets.size() == 1) sets[0].group.name = kOnlyPodSet;
  workload.root = arrange_pod_sets(std::move(sets), workload);
  std::erase_if(entry.deleted_pods, [](const PodRecord& record) { return !record.rank; });
  return workload;
}

}  // namespace muster::cache
