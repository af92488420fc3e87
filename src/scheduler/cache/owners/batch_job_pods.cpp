#include "scheduler/cache/owners/batch_job_pods.h"

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "dialects/core/group_options.h"
#include "scheduler/cache/blockers.h"
#include "scheduler/cache/gangs/increments.h"
#include "scheduler/cache/pod_sets.h"
#include "scheduler/cache/workload_progress.h"

namespace muster::cache {
namespace {

using dialects::Job;

// A Job's live pods, and the completions that the Job has behind it.
struct JobPods {
  std::map<int, PodRecord*> live = {};  // by rank
  dialects::IndexSet ended_indexes = {};
  int64_t done = 0;
};

void give_free_ranks(const std::vector<PodRecord*>& unranked, JobPods& job_pods) {
  int rank = 0;
  for (PodRecord* record : unranked) {
    while (!job_pods.live.try_emplace(rank, record).second) ++rank;
    record->rank = rank;
  }
}

JobPods ended_job_pods(const WorkloadEntry& entry, const Job& job) {
  JobPods job_pods{.ended_indexes = job.ended_indexes};
  if (!entry.collected || entry.collected->job_uid != job.metadata.uid) return job_pods;
  job_pods.done = entry.collected->pods;
  if (job.indexed) job_pods.ended_indexes.add(entry.collected->indexes);
  return job_pods;
}

// A pod without a completion index keeps the rank that it has, or gets the lowest free rank.
JobPods rank_job_pods(const WorkloadEntry& entry, const Job& job, const auto& pods) {
  JobPods job_pods = ended_job_pods(entry, job);
  std::vector<PodRecord*> unranked;
  int64_t succeeded = job_pods.done;
  for (PodRecord* record : pods) {
    const dialects::Pod& pod = record->pod;
    // A Job that was recreated under the same name does not inherit its predecessor's pods.
    if (!pod.owner || is_different_object(job.metadata, *pod.owner)) continue;
    if (pod.completion_index) record->rank = pod.completion_index;
    if (pod.phase == dialects::Phase::Succeeded) {
      ++succeeded;
      if (job.indexed && record->rank) job_pods.ended_indexes.add(*record->rank, *record->rank);
    } else if (pod.live() && !record->rank) {
      unranked.push_back(record);
    } else if (pod.live()) {
      // Of two pods with one index, the Job controller deletes the one that is further behind.
      PodRecord*& holder = job_pods.live[*record->rank];
      if (!holder || (pod.bound() && !holder->pod.bound())) holder = record;
    }
  }
  give_free_ranks(unranked, job_pods);
  job_pods.done = job.indexed ? job_pods.ended_indexes.size() : std::max(succeeded, job.succeeded);
  // A dispatched Job's count includes its earlier copies, but each copy starts from the beginning.
  if (entry.is_dispatched && !job.indexed) job_pods.done = 0;
  return job_pods;
}

// The template for the Job's placeholders. Admission webhooks may change pods, so a real pod says
// more than the Job's own template.
const dialects::PodTemplate& placeholder_template(const WorkloadEntry& entry, const Job& job,
                                                  const JobPods& job_pods) {
  if (!job_pods.live.empty()) return job_pods.live.begin()->second->pod.spec;
  return entry.template_pod ? entry.template_pod->pod.spec : job.pods;
}

// A sweep's other pods keep running while the Job controller backs off before a retry. Independent
// pods also keep running while a replacement waits for capacity.
void mark_retries_late(const Job& job, Group& pod_set) {
  for (Member& member : pod_set.members)
    member.late = job.has_independent_pods() || member.pod == PodId::None;
}

void add_gang_members(WorkloadEntry& entry, const Job& job, const JobPods& job_pods,
                      Workload& workload) {
  const dialects::PodTemplate& spec = placeholder_template(entry, job, job_pods);
  PodProfile placeholder{spec.shape, job.metadata.ns, spec.labels};
  if (entry.template_pod) {
    entry.placeholder = entry.template_pod->profile;
  } else if (!entry.placeholder || *entry.placeholder != placeholder) {
    entry.placeholder = std::make_shared<PodProfile>(std::move(placeholder));
  }
  Group& pod_set = workload.root;
  for (const auto& [rank, record] : job_pods.live)
    pod_set.members.push_back(member_of(*record, rank));
  const int64_t wanted = job.pods_when_running(job_pods.done);
  for (int64_t index = 0; std::ssize(pod_set.members) < wanted; ++index) {
    index = job_pods.ended_indexes.next_absent(index);
    const auto rank = static_cast<int>(index);
    if (job_pods.live.contains(rank)) continue;
    pod_set.members.push_back({.rank = rank, .position = rank, .profile = entry.placeholder});
  }
  std::ranges::sort(pod_set.members, {}, &Member::rank);
  if (is_running_sweep(entry)) mark_retries_late(job, pod_set);
}

// The pods of a Job that is no gang start as they fit, and a blocked pod delays no other.
void add_loose_members(const JobPods& job_pods, Workload& workload) {
  Group& pod_set = workload.root;
  pod_set.minimum = 1;
  for (const auto& [rank, record] : job_pods.live) {
    if (!record->blocker) pod_set.members.push_back(member_of(*record, rank));
  }
  if (pod_set.topology_request.kind == TopologyRequest::Kind::None) {
    pod_set.topology_request.kind = TopologyRequest::Kind::Unconstrained;
  }
  if (!pod_set.topology_request.slices.empty()) {
    block(workload, {Blocker::Kind::Invalid,
                     "slices need a gang: an Indexed Job whose completions equal its parallelism"});
  }
}

// The Job may only be late in its watch, so its pods wait for it and do not start one by one.
Workload workload_without_job(WorkloadEntry& entry) {
  rank_job_pods(entry, Job{}, entry.pods | std::views::values);
  if (entry.waiting_pods == 0) return {};
  return {.blocker = Blocker{Blocker::Kind::Incomplete, "waits for its Job, which does not exist"}};
}

// Fills in all of the workload but its members. Returns whether the workload should have members.
bool outline(const WorkloadEntry& entry, const Job& job, const JobPods& job_pods,
             Workload& workload) {
  if (job.ended() || job.metadata.deleting) return false;
  const dialects::PodTemplate& spec = placeholder_template(entry, job, job_pods);
  workload = {
      .priority = spec.common->priority.value_or(0),
      .created = job.metadata.created,
      .root = {.name = std::string(kOnlyPodSet), .topology_request = spec.common->network.topology},
      .preempts = spec.common->preempts,
      .evictable = spec.common->preemptable};
  if (!job.error.empty()) {
    workload.blocker = {Blocker::Kind::Invalid, job.error};
    return false;
  }
  if (!spec.common->error.empty() && spec.node.empty())
    block(workload, {Blocker::Kind::Invalid, spec.common->error});
  if (job.suspended && !entry.template_pod) block(workload, suspension_blocker(job));
  return !job.suspended || entry.template_pod;
}

// A queued Job gets its pods only when it is admitted, so it does not wait for them.
void check_job_pods(const WorkloadEntry& entry, const Job& job, Workload& workload) {
  const std::vector<Member>& members = workload.root.members;
  const int64_t missing = std::ranges::count(members, PodId::None, &Member::pod);
  if (!entry.template_pod)
    check_complete(workload, std::ssize(members) - missing, std::ssize(members));
  if (entry.template_pod && entry.template_pod->blocker)
    block(workload, *entry.template_pod->blocker);
  if (!entry.gang_state || !entry.gang_state->was_whole)
    check_slices(workload, workload.root.topology_request,
                 std::min(job.parallelism, job.completions.value_or(INT32_MAX)));
}

// All the pods of a Job that may change size, as a pod set of which `minimum` are enough. A success
// lowers the minimum only if no further pod follows the one that succeeded.
Workload job_tree(WorkloadEntry& entry, const Job& job, const PodRecords& pods, int minimum) {
  const JobPods job_pods = rank_job_pods(entry, job, pods);
  Workload workload;
  if (!outline(entry, job, job_pods, workload)) return workload;
  add_gang_members(entry, job, job_pods, workload);
  const int64_t done =
      job.completions == job.parallelism || job.group_min_members > 0 ? job_pods.done : 0;
  const std::vector<SliceRequest>& slices = workload.root.topology_request.slices;
  workload.root.quorum =
      CopyOnWrite(Quorum{.pods = static_cast<int>(std::clamp<int64_t>(
                             minimum - done, 0, job.pods_when_running(job_pods.done))),
                         .step = slices.empty() ? 1 : slices[0].size});
  return workload;
}

// Whether a pod has the better right to a rank that both have.
bool outranks(const PodRecord& left, const PodRecord& right) {
  return std::pair(left.pod.live(), left.running()) > std::pair(right.pod.live(), right.running());
}

}  // namespace

Workload job_workload(WorkloadEntry& entry) {
  if (!entry.owner_object()) return workload_without_job(entry);
  const Job& job = *entry.owner->as<Job>();
  const JobPods job_pods = rank_job_pods(entry, job, entry.pods | std::views::values);
  Workload workload;
  if (!outline(entry, job, job_pods, workload)) return workload;
  if (job.is_gang() || entry.template_pod) {
    add_gang_members(entry, job, job_pods, workload);
    for (const auto& [rank, record] : job_pods.live) block_on_pod(workload, *record);
    check_job_pods(entry, job, workload);
  } else {
    add_loose_members(job_pods, workload);
    // If the first pods were placed alone, they would choose a domain too small for the rest.
    if (!workload.root.topology_request.level.empty())
      check_complete(workload, std::ssize(job_pods.live), job.wanted_pods(job_pods.done));
  }
  return workload;
}

GangSplit split_job(WorkloadEntry& entry, const Job& job, const PodRecords& pods,
                    const SplitContext& context) {
  auto wanted = static_cast<int>(job.pods_when_running(0));
  // In Volcano's and YuniKorn's queues, the pods of a Job that is no gang are charged one by one.
  const TopologyRequest& topology = job.pods.common->network.topology;
  if (!job.is_gang() && entry.queue.empty() &&
      (topology.level.empty() || dialects::is_soft(topology))) {
    if (job.group_min_members == 0) return split_into_pods(pods);
    wanted = std::min(wanted, job.group_min_members);
  }
  const bool has_begun = std::ranges::any_of(pods, &PodRecord::running) ||
                         (!job.suspended && entry.recorded_admission());
  const int minimum =
      minimum_of_run(entry, entry.gang_state->roles[""].run, "", {wanted, true, has_begun}, pods);
  GangTree tree;
  GangSplit split{.gang = job_tree(entry, job, pods, minimum)};
  if (split.gang.root.members.empty()) return split;
  tree.root = std::move(split.gang.root);
  for (PodRecord* record : pods) {
    if (!record->rank || record->pod.phase == dialects::Phase::Succeeded) continue;
    const auto known = tree.pods.find(*record->rank);
    if (known == tree.pods.end() || outranks(*record, *known->second)) tree.add(*record);
  }
  split_at_quorum(entry, std::move(tree), context, split);
  check_job_pods(entry, job, split.gang);
  return split;
}

}  // namespace muster::cache
