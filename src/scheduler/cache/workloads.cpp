#include "scheduler/cache/workloads.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/owners/bare_pod_group.h"
#include "scheduler/cache/owners/batch_job_pods.h"

namespace muster::cache {

namespace {

Workload pod_workload(WorkloadEntry& entry) {
  if (entry.pods.empty()) return {};
  PodRecord& record = *entry.pods.begin()->second;
  record.rank = 0;
  if (!record.pod.live()) return {};
  const dialects::PodTemplate& spec = record.pod.spec;
  Workload workload{
      .priority = spec.common->priority.value_or(0),
      .created = record.pod.metadata.created,
      .root = {.name = std::string(kOnlyPodSet), .topology_request = spec.common->network.topology},
      .preempts = spec.common->preempts};
  if (record.blocker) workload.blocker = *record.blocker;
  workload.root.members.push_back(
      {.pod = record.blocker ? PodId::None : record.id, .profile = record.profile});
  const bool is_part_of_role = entry.as_child && !entry.as_child->pod_set.empty();
  if (!record.pod.bound() && !is_part_of_role)
    check_slices(workload, spec.common->network.topology, 1);
  return workload;
}

Workload increment_workload(const WorkloadEntry& entry) {
  const IncrementPods& increment = *entry.as_child->increment;
  Workload workload{.priority = INT32_MIN,
                    .created = kNever,
                    .root = increment.root,
                    .evictable = increment.is_evictable};
  for (const auto& [id, record] : entry.pods) {
    const dialects::PodCommon& common = *record->pod.spec.common;
    workload.priority = std::max(workload.priority, common.priority.value_or(0));
    workload.created = std::min(workload.created, record->pod.metadata.created);
    workload.preempts &= common.preempts;
    block_on_pod(workload, *record);
  }
  return workload;
}

Workload unknown_owner_workload(const WorkloadEntry& entry) {
  if (entry.kueue_workload->finished()) return {};
  return {.created = entry.kueue_workload->metadata.created,
          .blocker = Blocker{Blocker::Kind::Invalid,
                             "belongs to no Job or pod, so Muster cannot start it"},
          .evictable = false};
}

}  // namespace

Workload workload_of(WorkloadEntry& entry) {
  if (entry.is_increment()) return increment_workload(entry);
  if (entry.gang_state) return entry.gang_state->gang;
  if (entry.key->kind == WorkloadKey::Kind::Job) return job_workload(entry);
  if (entry.key->kind == WorkloadKey::Kind::Pod) return pod_workload(entry);
  if (entry.key->kind == WorkloadKey::Kind::PodGroup) return group_workload(entry);
  return entry.kueue_workload && has_unknown_owner(entry) ? unknown_owner_workload(entry)
                                                          : Workload{};
}

bool names_scheduler(const WorkloadEntry& entry, const Settings& settings) {
  const auto pod_does = [&](const auto& item) {
    return settings.is_own_scheduler_name(item.second->pod.spec.common->scheduler);
  };

  return entry.owner->names_scheduler(settings) || std::ranges::any_of(entry.pods, pod_does) ||
         std::ranges::any_of(entry.child_pods, pod_does);
}

bool has_unknown_owner(const WorkloadEntry& entry) {
  return entry.key->kind == WorkloadKey::Kind::Workload ||
         (entry.key->kind == WorkloadKey::Kind::Other && !entry.had_owner);
}

bool is_gang(const WorkloadEntry& entry) {
  return entry.gang_state ? entry.gang_state->has_gang : entry.owner->starts_whole(entry);
}

bool has_controller(const WorkloadEntry& entry) {
  if (entry.owner->traits().recreates_pods) return true;
  return std::ranges::all_of(
      entry.pods, [](const auto& item) { return static_cast<bool>(item.second->pod.owner); });
}

void apply_child_terms(const WorkloadEntry& entry, Workload& workload) {
  const ChildWorkload& child = *entry.as_child;
  workload.priority = child.priority.value_or(workload.priority);
  workload.created = child.created.value_or(workload.created);
  workload.keeps_place |= child.created.has_value();
  workload.is_surge = child.is_surge;
  if (!child.increment) workload.service = child.parent;
  if (child.blocker) block(workload, *child.blocker);
}

GangTerms terms_of(const WorkloadEntry& entry, const Workload& workload) {
  const Timing& timing = workload.timing;
  GangTerms terms{workload.priority,  workload.pod_priority, workload.created,  workload.preempts,
                  workload.evictable, timing.is_service,     timing.protection, timing.checkpoints};
  terms.has_quorum = workload.root.size() > 0 || workload.blocker;
  if (const Admission* admission = entry.recorded_admission()) {
    for (const PodSetAssignment& assignment : admission->pod_sets) {
      std::ranges::copy(assignment.flavors | std::views::values,
                        std::back_inserter(terms.flavors[assignment.pod_set]));
    }
  }
  return terms;
}

// An increment keeps to the flavors of its pod set, so that its pods can replace any member of that
// pod set.
void apply_gang_terms(const WorkloadEntry& gang, Workload& increment) {
  const GangTerms& terms = gang.gang_state->terms;
  // Once the minimum has succeeded, the increments compete as ordinary workloads. Otherwise they
  // would wait behind every later gang.
  if (terms.has_quorum) increment.gang = gang.id;
  increment.priority = terms.priority;
  increment.pod_priority = terms.pod_priority;
  increment.created = terms.created;
  increment.preempts = terms.preempts;
  increment.evictable &= terms.evictable;
  increment.timing.is_service = terms.is_service;
  increment.timing.protection = terms.protection;
  increment.timing.checkpoints = terms.checkpoints;
  increment.timing.due = kNever;
  if (increment.queue_binding)
    increment.queue_binding.edit().waived = gang.owner->waived_resources(gang);
  increment.root.for_each_pod_set([&](const Group& pod_set) {
    const auto own = terms.flavors.find(pod_set.name);
    if (own != terms.flavors.end() && increment.queue_binding)
      increment.queue_binding.edit().flavors = own->second;
  });
}

}  // namespace muster::cache
