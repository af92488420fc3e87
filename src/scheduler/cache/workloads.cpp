#include "scheduler/cache/workloads.h"

#include <ranges>

#include <fmt/format.h>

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
  const bool is_extra = entry.as_child && !entry.as_child->pod_set.empty();
  if (!record.pod.bound() && !is_extra) check_slices(workload, spec.common->network.topology, 1);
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
  const dialects::KueueWorkload& record = *entry.kueue_workload;
  if (record.finished()) return {};
  return {.created = record.metadata.created,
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

bool names_scheduler(const WorkloadEntry& assembly, const Settings& settings) {
  const auto pod_does = [&](const auto& entry) {
    return settings.is_own_scheduler_name(entry.second->pod.spec.common->scheduler);
  };
  const auto role_does = [&](const dialects::Role& role) {
    return settings.is_own_scheduler_name(role.pods.common->scheduler);
  };
  return (assembly.job && settings.is_own_scheduler_name(assembly.job->pods.common->scheduler)) ||
         (assembly.volcano_job() &&
          settings.is_own_scheduler_name(assembly.volcano_job()->scheduler)) ||
         (assembly.framework && std::ranges::any_of(assembly.framework->roles, role_does)) ||
         std::ranges::any_of(assembly.pods, pod_does) ||
         std::ranges::any_of(assembly.child_pods, pod_does);
}

bool has_unknown_owner(const WorkloadEntry& entry) {
  return entry.key->kind == WorkloadKey::Kind::Workload ||
         (entry.key->kind == WorkloadKey::Kind::Other && !entry.had_owner);
}

bool is_gang(const WorkloadEntry& entry) {
  if (entry.gang_state) return entry.gang_state->has_gang;
  if (!entry.job) return entry.key->kind == WorkloadKey::Kind::PodGroup;
  return entry.job->is_gang() || !entry.queue.empty();
}

// Without a queue, all the Job's pods existed before the first was bound. In a queue they are
// created one by one, so only the Kueue Workload can tell that all have started.
bool is_running_sweep(const WorkloadEntry& entry) {
  if (!entry.job || !entry.job->is_sweep()) return false;
  bool runs = false;
  bool has_started =
      entry.job->failed > 0 ||
      (entry.kueue_workload ? entry.kueue_workload->has_started() : entry.job->is_gang());
  for (const auto& [id, record] : entry.pods) {
    runs |= record->running();
    has_started |= record->pod.phase == dialects::Phase::Failed;
  }
  return runs && has_started;
}

bool has_controller(const WorkloadEntry& assembly) {
  if (assembly.job) return true;
  return std::ranges::all_of(
      assembly.pods, [](const auto& entry) { return static_cast<bool>(entry.second->pod.owner); });
}

dialects::Phase phase_of(const WorkloadEntry& assembly) {
  using dialects::Phase;
  if (!assembly.is_group() && assembly.owner_object()) return assembly.owner_object()->phase;
  if (assembly.gang_state && !assembly.gang_state->children.empty()) return Phase::Pending;
  if (assembly.pods.empty() || assembly.has_live_pods() || awaits_replacements(assembly))
    return Phase::Pending;
  // A bare group's pods become part of a past run only once the whole run has succeeded.
  if (!assembly.group && std::ranges::all_of(assembly.pods, [](const auto& entry) {
        return entry.second->is_of_past_run;
      }))
    return Phase::Succeeded;
  int succeeded = 0;
  int total = 1;
  for (const auto& [id, record] : assembly.pods) {
    succeeded += record->pod.completed() && !record->is_of_past_run ? 1 : 0;
    total = std::max(total, record->pod.membership->total);
  }
  for (const PodRecord& record : assembly.deleted_pods) succeeded += record.pod.completed() ? 1 : 0;
  if (assembly.group && assembly.group->type() != dialects::kCompositeType)
    total = std::max(total, assembly.group->minimum);
  const GangState* gang_state = assembly.gang_state.get();
  if (gang_state && gang_state->controller_phase &&
      (gang_state->is_controlled_by_job || succeeded < total))
    return *gang_state->controller_phase;
  return succeeded >= total ? Phase::Succeeded : Phase::Failed;
}

bool is_retriable(const WorkloadEntry& assembly) {
  return assembly.is_group() && std::ranges::all_of(assembly.pods, [](const auto& entry) {
           const dialects::PodGroupMembership& terms = *entry.second->pod.membership;
           return terms.is_retriable || terms.is_serving || entry.second->is_of_past_run;
         });
}

bool awaits_replacements(const WorkloadEntry& entry) {
  return entry.recorded_admission() && !entry.pods.empty() &&
         entry.first_pod().membership->is_serving && !entry.kueue_workload->evicted();
}

bool outgrows_kueue_workload(const WorkloadEntry& entry, const Workload& workload) {
  if (entry.gang_state && entry.gang_state->has_larger_revision) return true;
  if (!entry.kueue_workload || entry.job || entry.framework || entry.waiting_pods == 0)
    return false;
  const std::vector<dialects::PodSetSpec>& sets = entry.kueue_workload->pod_sets;
  int64_t places = 0;
  for (const dialects::PodSetSpec& set : sets) places += set.count;
  for (const auto& [id, member] : entry.pods) {
    if (!member->pod.live() || !member->rank || (member->is_surplus && entry.gang_state)) continue;
    const Resources& asked = member->pod.spec.shape->requests;
    const auto covers = [&](const dialects::PodSetSpec& set) {
      return set.pods.shape->requests.covers(asked);
    };
    const bool is_covered =
        std::ranges::any_of(sets, covers) && member->pod.queue_request->error.empty();
    if (--places < 0 || (member->waiting() && !is_covered)) return true;
  }
  // A pod set that the admission does not name would have no flavor.
  bool is_named = true;
  if (const Admission* admission = entry.recorded_admission())
    workload.root.for_each_pod_set(
        [&](const Group& set) { is_named &= admission->find(set.name) != nullptr; });
  return !is_named;
}

// A group whose minimum has succeeded may have increments that still run.
bool has_lost_all_pods(const WorkloadEntry& assembly) {
  if (!assembly.is_group() || (assembly.gang_state && !assembly.gang_state->children.empty()))
    return false;
  if (awaits_replacements(assembly)) return false;
  // A service's replica keeps its admission while its pods are replaced, unless they were
  // disrupted.
  const auto is_disrupted = [](const auto& entry) { return entry.second->pod.disrupted; };
  if (assembly.framework && assembly.framework->is_service && !assembly.pods.empty() &&
      std::ranges::none_of(assembly.pods, is_disrupted))
    return false;
  // A watch may deliver the replacements together with the end of the old pods. So once the group
  // has run, only pods that have a node count.
  const bool has_run =
      assembly.kueue_workload && assembly.kueue_workload->has_started() && !assembly.is_dispatched;
  return std::ranges::none_of(assembly.pods, [&](const auto& entry) {
    return has_run ? entry.second->running() : entry.second->pod.live();
  });
}

const dialects::Condition* deactivation_of(const WorkloadEntry& entry) {
  const dialects::KueueWorkload* record = entry.kueue_workload;
  const bool spent = record && !record->spec.active && record->evicted();
  return spent ? record->status.conditions.find("Evicted") : nullptr;
}

Blocker suspension_blocker(const dialects::OwnerObject& work) {
  return {Blocker::Kind::Held, work.suspended_by_us
                                   ? "was evicted whole, and is queued again once its pods are gone"
                                   : "is suspended"};
}

void confine(Group& group, const TopologyRequest& wish) {
  if (wish.level.empty()) return;
  if (group.topology_request.kind == TopologyRequest::Kind::None) {
    group.topology_request = {wish.kind, wish.level, group.topology_request.slices, wish.any_label};
  } else {
    group = {.topology_request = wish, .children = {std::move(group)}};
  }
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
    for (const PodSetAssignment& pod_set_assignment : admission->pod_sets) {
      std::ranges::copy(pod_set_assignment.flavors | std::views::values,
                        std::back_inserter(terms.flavors[pod_set_assignment.pod_set]));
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
  if (increment.queue_binding) increment.queue_binding.edit().waived = gang.waived_resources();
  increment.root.for_each_pod_set([&](const Group& pod_set) {
    const auto own = terms.flavors.find(pod_set.name);
    if (own != terms.flavors.end() && increment.queue_binding)
      increment.queue_binding.edit().flavors = own->second;
  });
}

void block(Workload& workload, Blocker cause) {
  if (!workload.blocker || (cause.is_final() && !workload.blocker->is_final())) {
    workload.blocker = std::move(cause);
  }
}

void block_first(Workload& workload, Blocker cause) {
  if (workload.blocker && !workload.blocker->is_final()) workload.blocker.reset();
  block(workload, std::move(cause));
}

Member member_of(const PodRecord& record, int position) {
  return {.pod = record.blocker ? PodId::None : record.id,
          .rank = record.first_rank + record.rank.value_or(0),
          .position = position,
          .profile = record.profile};
}

void block_on_pod(Workload& workload, const PodRecord& record) {
  if (record.blocker) {
    block(workload, {record.blocker->kind,
                     fmt::format("pod {}: {}", record.pod.metadata.name, record.blocker->message)});
  }
}

void check_slices(Workload& workload, const TopologyRequest& wish, int pods) {
  if (wish.slices.empty() || pods % wish.slices[0].size == 0) return;
  block(workload, {Blocker::Kind::Invalid,
                   fmt::format("the slice size, {}, does not divide the number of pods, {}",
                               wish.slices[0].size, pods)});
}

void check_complete(Workload& workload, int64_t present, int64_t wanted) {
  if (present >= wanted) return;
  block(workload, {Blocker::Kind::Incomplete,
                   fmt::format("waits for its pods: {} of {} exist", present, wanted)});
}

}  // namespace muster::cache
