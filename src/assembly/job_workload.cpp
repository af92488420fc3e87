#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Job;

// A Job's pods, sorted into those that are alive and those that have done their part.
struct Roster {
  std::map<int, PodRecord*> live = {};  // by rank
  dialects::IndexSet ended_indexes = {};
  int64_t done = 0;
};

void give_free_ranks(const std::vector<PodRecord*>& unranked, Roster& roster) {
  int rank = 0;
  for (PodRecord* record : unranked) {
    while (!roster.live.try_emplace(rank, record).second) ++rank;
    record->rank = rank;
  }
}

Roster roster_of_gone(const Assembly& assembly, const Job& job) {
  Roster roster{.ended_indexes = job.ended_indexes};
  if (!assembly.collected || assembly.collected->job_uid != job.metadata.uid) return roster;
  roster.done = assembly.collected->pods;
  if (job.indexed) roster.ended_indexes.add(assembly.collected->indexes);
  return roster;
}

// Pods without an index keep the rank that they have, or get the lowest that is free.
Roster take_roster(const Assembly& assembly, const Job& job, const auto& pods) {
  Roster roster = roster_of_gone(assembly, job);
  std::vector<PodRecord*> unranked;
  int64_t succeeded = roster.done;
  for (PodRecord* record : pods) {
    const dialects::Pod& pod = record->pod;
    // A Job that was made again under its name does not inherit the pods of the one before.
    if (!pod.owner || is_namesake(job.metadata, *pod.owner)) continue;
    if (pod.completion_index) record->rank = pod.completion_index;
    if (pod.phase == dialects::Phase::Succeeded) {
      ++succeeded;
      if (job.indexed && record->rank) roster.ended_indexes.add(*record->rank, *record->rank);
    } else if (pod.live() && !record->rank) {
      unranked.push_back(record);
    } else if (pod.live()) {
      // Of two pods with one index the controller deletes the one that is further behind.
      PodRecord*& seat = roster.live[*record->rank];
      if (!seat || (pod.bound() && !seat->pod.bound())) seat = record;
    }
  }
  give_free_ranks(unranked, roster);
  roster.done = job.indexed ? roster.ended_indexes.size() : std::max(succeeded, job.succeeded);
  // Its count includes earlier copies, and each copy starts from the beginning.
  if (assembly.is_dispatched && !job.indexed) roster.done = 0;
  return roster;
}

// Admission may have changed the template, so a real pod is the better likeness of a missing one.
const dialects::PodTemplate& likeness(const Assembly& assembly, const Roster& roster) {
  if (!roster.live.empty()) return roster.live.begin()->second->pod.spec;
  return assembly.mould ? assembly.mould->pod.spec : assembly.job->pods;
}

// The others run on while the Job controller pauses before a retry. Independent ones also run on
// while a replacement waits for room.
void do_without_retries(const Job& job, Group& pod_set) {
  for (Member& member : pod_set.members)
    member.late = job.has_independent_pods() || member.pod == PodId::None;
}

void seat_gang(Assembly& assembly, const Roster& roster, Workload& workload) {
  const Job& job = *assembly.job;
  const dialects::PodTemplate& spec = likeness(assembly, roster);
  PodProfile vacancy{spec.shape, job.metadata.space, spec.labels};
  if (assembly.mould) {
    assembly.vacancy = assembly.mould->profile;
  } else if (!assembly.vacancy || *assembly.vacancy != vacancy) {
    assembly.vacancy = std::make_shared<PodProfile>(std::move(vacancy));
  }
  Group& pod_set = workload.root;
  for (const auto& [rank, record] : roster.live)
    pod_set.members.push_back(member_of(*record, rank));
  const int64_t wanted = job.pods_when_running(roster.done);
  for (int64_t index = 0; std::ssize(pod_set.members) < wanted; ++index) {
    index = roster.ended_indexes.next_absent(index);
    const auto rank = static_cast<int>(index);
    if (roster.live.contains(rank)) continue;
    pod_set.members.push_back({.rank = rank, .position = rank, .profile = assembly.vacancy});
  }
  std::ranges::sort(pod_set.members, {}, &Member::rank);
  if (is_running_sweep(assembly)) do_without_retries(job, pod_set);
}

// The pods of a Job that is no gang start as they fit, and one that is held up holds up no other.
void seat_loosely(const Roster& roster, Workload& workload) {
  Group& pod_set = workload.root;
  pod_set.minimum = 1;
  for (const auto& [rank, record] : roster.live) {
    if (!record->hindrance) pod_set.members.push_back(member_of(*record, rank));
  }
  if (pod_set.wish.kind == TopologyWish::Kind::None) {
    pod_set.wish.kind = TopologyWish::Kind::Unconstrained;
  }
  if (!pod_set.wish.slices.empty()) {
    block(workload, {Blocker::Kind::Invalid,
                     "slices need a gang: an Indexed Job whose completions equal its parallelism"});
  }
}

// The Job may only be on its way, and then it is better that its pods do not start one by one.
Workload ownerless(Assembly& assembly) {
  take_roster(assembly, Job{}, assembly.pods | std::views::values);
  if (assembly.waiting_pods == 0) return {};
  return {.blocker = Blocker{Blocker::Kind::Incomplete, "waits for its Job, which does not exist"}};
}

// The workload without its members. Returns whether it is to have any.
bool outline(const Assembly& assembly, const Roster& roster, Workload& workload) {
  const Job& job = *assembly.job;
  if (job.ended() || job.metadata.deleting) return false;
  const dialects::PodTemplate& spec = likeness(assembly, roster);
  workload = {.priority = spec.common->priority.value_or(0),
              .created = job.metadata.created,
              .root = {.name = std::string(kOnlyPodSet), .wish = spec.common->network.wish},
              .preempts = spec.common->preempts,
              .evictable = spec.common->preemptable};
  if (!job.problem.empty()) {
    workload.blocker = {Blocker::Kind::Invalid, job.problem};
    return false;
  }
  if (!spec.common->problem.empty() && spec.node.empty())
    block(workload, {Blocker::Kind::Invalid, spec.common->problem});
  if (job.suspended && !assembly.mould) block(workload, suspension(job));
  return !job.suspended || assembly.mould;
}

}  // namespace

Workload job_workload(Assembly& assembly) {
  if (!assembly.job) return ownerless(assembly);
  const Job& job = *assembly.job;
  const Roster roster = take_roster(assembly, job, assembly.pods | std::views::values);
  Workload workload;
  if (!outline(assembly, roster, workload)) return workload;
  if (job.is_gang() || assembly.mould) {
    seat_gang(assembly, roster, workload);
    for (const auto& [rank, record] : roster.live) heed_hindrance(workload, *record);
    check_job_pods(assembly, workload);
  } else {
    seat_loosely(roster, workload);
    // The first pods would choose a domain that is just large enough for themselves.
    if (!workload.root.wish.level.empty())
      check_complete(workload, std::ssize(roster.live), job.wanted_pods(roster.done));
  }
  return workload;
}

// Where other pods follow those that succeed, as many must run at once as before.
Workload job_tree(Assembly& assembly, const Records& pods, int minimum) {
  const Job& job = *assembly.job;
  const Roster roster = take_roster(assembly, job, pods);
  Workload workload;
  if (!outline(assembly, roster, workload)) return workload;
  seat_gang(assembly, roster, workload);
  const int64_t done =
      job.completions == job.parallelism || job.least_members > 0 ? roster.done : 0;
  const std::vector<SliceWish>& slices = workload.root.wish.slices;
  workload.root.quorum = Boxed(Quorum{.pods = static_cast<int>(std::clamp<int64_t>(
                                          minimum - done, 0, job.pods_when_running(roster.done))),
                                      .step = slices.empty() ? 1 : slices[0].size});
  return workload;
}

// A queued Job gets its pods when it is admitted.
void check_job_pods(const Assembly& assembly, Workload& workload) {
  const Job& job = *assembly.job;
  const std::vector<Member>& members = workload.root.members;
  const int64_t vacant = std::ranges::count(members, PodId::None, &Member::pod);
  if (!assembly.mould) check_complete(workload, std::ssize(members) - vacant, std::ssize(members));
  if (assembly.mould && assembly.mould->hindrance) block(workload, *assembly.mould->hindrance);
  if (!assembly.casting || !assembly.casting->was_whole)
    check_slices(workload, workload.root.wish,
                 std::min(job.parallelism, job.completions.value_or(INT32_MAX)));
}

}  // namespace muster::assembly
