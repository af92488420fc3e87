#include "assembly/workloads.h"

#include <ranges>

#include <fmt/format.h>

namespace muster::assembly {

namespace {

Workload pod_workload(Assembly& assembly) {
  if (assembly.pods.empty()) return {};
  PodRecord& record = *assembly.pods.begin()->second;
  record.rank = 0;
  if (!record.pod.live()) return {};
  const dialects::PodTemplate& spec = record.pod.spec;
  Workload workload{.priority = spec.common->priority.value_or(0),
                    .created = record.pod.metadata.created,
                    .root = {.name = std::string(kOnlyPodSet), .wish = spec.common->network.wish},
                    .preempts = spec.common->preempts};
  if (record.hindrance) workload.blocker = *record.hindrance;
  workload.root.members.push_back(
      {.pod = record.hindrance ? PodId::None : record.id, .profile = record.profile});
  const bool is_extra = assembly.annex && !assembly.annex->pod_set.empty();
  if (!record.pod.bound() && !is_extra) check_slices(workload, spec.common->network.wish, 1);
  return workload;
}

Workload increment_workload(const Assembly& assembly) {
  const IncrementPods& increment = *assembly.annex->increment;
  Workload workload{.priority = INT32_MIN,
                    .created = kNever,
                    .root = increment.root,
                    .evictable = increment.is_evictable};
  for (const auto& [id, record] : assembly.pods) {
    const dialects::PodCommon& common = *record->pod.spec.common;
    workload.priority = std::max(workload.priority, common.priority.value_or(0));
    workload.created = std::min(workload.created, record->pod.metadata.created);
    workload.preempts &= common.preempts;
    heed_hindrance(workload, *record);
  }
  return workload;
}

Workload foreign_workload(const Assembly& assembly) {
  const dialects::WorkloadObject& record = *assembly.record;
  if (record.finished()) return {};
  return {.created = record.metadata.created,
          .blocker = Blocker{Blocker::Kind::Invalid,
                             "belongs to no Job or pod, so Muster cannot start it"},
          .evictable = false};
}

}  // namespace

Workload workload_of(Assembly& assembly) {
  if (assembly.is_increment()) return increment_workload(assembly);
  if (assembly.casting) return assembly.casting->gang;
  if (assembly.identity->kind == Identity::Kind::Job) return job_workload(assembly);
  if (assembly.identity->kind == Identity::Kind::Pod) return pod_workload(assembly);
  if (assembly.identity->kind == Identity::Kind::PodGroup) return group_workload(assembly);
  return assembly.record && is_foreign(assembly) ? foreign_workload(assembly) : Workload{};
}

bool names_scheduler(const Assembly& assembly, const Settings& settings) {
  const auto pod_does = [&](const auto& entry) {
    return settings.answers_to(entry.second->pod.spec.common->scheduler);
  };
  const auto role_does = [&](const dialects::Role& role) {
    return settings.answers_to(role.pods.common->scheduler);
  };
  return (assembly.job && settings.answers_to(assembly.job->pods.common->scheduler)) ||
         (assembly.volcano_job() && settings.answers_to(assembly.volcano_job()->scheduler)) ||
         (assembly.framework && std::ranges::any_of(assembly.framework->roles, role_does)) ||
         std::ranges::any_of(assembly.pods, pod_does) ||
         std::ranges::any_of(assembly.extras, pod_does);
}

bool is_foreign(const Assembly& assembly) {
  return assembly.identity->kind == Identity::Kind::Workload ||
         (assembly.identity->kind == Identity::Kind::Other && !assembly.had_submission);
}

bool is_gang(const Assembly& assembly) {
  if (assembly.casting) return assembly.casting->has_gang;
  if (!assembly.job) return assembly.identity->kind == Identity::Kind::PodGroup;
  return assembly.job->is_gang() || !assembly.queue.empty();
}

// With no queue, all its pods existed before the first was bound. In a queue they come one by one.
bool is_running_sweep(const Assembly& assembly) {
  if (!assembly.job || !assembly.job->is_sweep()) return false;
  bool runs = false;
  bool has_started = assembly.job->failed > 0 ||
                     (assembly.record ? assembly.record->has_started() : assembly.job->is_gang());
  for (const auto& [id, record] : assembly.pods) {
    runs |= record->running();
    has_started |= record->pod.phase == dialects::Phase::Failed;
  }
  return runs && has_started;
}

bool has_controller(const Assembly& assembly) {
  if (assembly.job) return true;
  return std::ranges::all_of(
      assembly.pods, [](const auto& entry) { return static_cast<bool>(entry.second->pod.owner); });
}

dialects::Phase phase_of(const Assembly& assembly) {
  using dialects::Phase;
  if (!assembly.is_group() && assembly.submission()) return assembly.submission()->phase;
  if (assembly.casting && !assembly.casting->annexes.empty()) return Phase::Pending;
  if (assembly.pods.empty() || assembly.has_live_pods() || awaits_replacements(assembly))
    return Phase::Pending;
  // The pods of a bare group retire only once all have succeeded.
  if (!assembly.group &&
      std::ranges::all_of(assembly.pods, [](const auto& entry) { return entry.second->retired; }))
    return Phase::Succeeded;
  int succeeded = 0;
  int total = 1;
  for (const auto& [id, record] : assembly.pods) {
    succeeded += record->pod.completed() && !record->retired ? 1 : 0;
    total = std::max(total, record->pod.membership->total);
  }
  for (const PodRecord& record : assembly.departed) succeeded += record.pod.completed() ? 1 : 0;
  if (assembly.group && assembly.group->type() != dialects::kCompositeType)
    total = std::max(total, assembly.group->minimum);
  const Casting* casting = assembly.casting.get();
  if (casting && casting->controller_phase && (casting->is_controlled_by_job || succeeded < total))
    return *casting->controller_phase;
  return succeeded >= total ? Phase::Succeeded : Phase::Failed;
}

bool is_retriable(const Assembly& assembly) {
  return assembly.is_group() && std::ranges::all_of(assembly.pods, [](const auto& entry) {
           const dialects::Membership& terms = *entry.second->pod.membership;
           return terms.is_retriable || terms.is_serving || entry.second->retired;
         });
}

bool awaits_replacements(const Assembly& assembly) {
  return assembly.recorded_admission() && !assembly.pods.empty() &&
         assembly.first_pod().membership->is_serving && !assembly.record->evicted();
}

bool outgrows_record(const Assembly& assembly, const Workload& workload) {
  if (assembly.casting && assembly.casting->has_larger_revision) return true;
  if (!assembly.record || assembly.job || assembly.framework || assembly.waiting_pods == 0)
    return false;
  const std::vector<dialects::PodSetSpec>& sets = assembly.record->pod_sets;
  int64_t places = 0;
  for (const dialects::PodSetSpec& set : sets) places += set.count;
  for (const auto& [id, member] : assembly.pods) {
    if (!member->pod.live() || !member->rank || (member->is_surplus && assembly.casting)) continue;
    const Resources& asked = member->pod.spec.shape->requests;
    const auto covers = [&](const dialects::PodSetSpec& set) {
      return set.pods.shape->requests.covers(asked);
    };
    const bool is_covered =
        std::ranges::any_of(sets, covers) && member->pod.queueing->problem.empty();
    if (--places < 0 || (member->waiting() && !is_covered)) return true;
  }
  // A pod set that the admission does not name would have no flavor.
  bool is_named = true;
  if (const Admission* admission = assembly.recorded_admission())
    workload.root.for_each_pod_set(
        [&](const Group& set) { is_named &= admission->find(set.name) != nullptr; });
  return !is_named;
}

// A group whose minimum has succeeded may have others that run on.
bool has_lost_all_pods(const Assembly& assembly) {
  if (!assembly.is_group() || (assembly.casting && !assembly.casting->annexes.empty()))
    return false;
  if (awaits_replacements(assembly)) return false;
  // A service's replica that is only being replaced keeps its admission.
  const auto is_disrupted = [](const auto& entry) { return entry.second->pod.disrupted; };
  if (assembly.framework && assembly.framework->is_service && !assembly.pods.empty() &&
      std::ranges::none_of(assembly.pods, is_disrupted))
    return false;
  // A watch may bring new pods together with the end of the old ones.
  const bool has_run = assembly.record && assembly.record->has_started() && !assembly.is_dispatched;
  return std::ranges::none_of(assembly.pods, [&](const auto& entry) {
    return has_run ? entry.second->running() : entry.second->pod.live();
  });
}

const dialects::Condition* deactivation_of(const Assembly& assembly) {
  const dialects::WorkloadObject* record = assembly.record;
  const bool spent = record && !record->terms.active && record->evicted();
  return spent ? record->status.conditions.find("Evicted") : nullptr;
}

Blocker suspension(const dialects::Submission& work) {
  return {Blocker::Kind::Held, work.released
                                   ? "was evicted whole, and is queued again once its pods are gone"
                                   : "is suspended"};
}

void confine(Group& group, const TopologyWish& wish) {
  if (wish.level.empty()) return;
  if (group.wish.kind == TopologyWish::Kind::None) {
    group.wish = {wish.kind, wish.level, group.wish.slices, wish.any_label};
  } else {
    group = {.wish = wish, .children = {std::move(group)}};
  }
}

void follow_annex(const Assembly& assembly, Workload& workload) {
  const Annex& annex = *assembly.annex;
  workload.priority = annex.priority.value_or(workload.priority);
  workload.created = annex.created.value_or(workload.created);
  workload.keeps_place |= annex.created.has_value();
  workload.is_surge = annex.is_surge;
  if (!annex.increment) workload.service = annex.parent;
  if (annex.blocker) block(workload, *annex.blocker);
}

GangTerms terms_of(const Assembly& assembly, const Workload& workload) {
  const Timing& timing = workload.timing;
  GangTerms terms{workload.priority,  workload.pod_priority, workload.created,  workload.preempts,
                  workload.evictable, timing.is_service,     timing.protection, timing.checkpoints};
  terms.has_quorum = workload.root.size() > 0 || workload.blocker;
  if (const Admission* admission = assembly.recorded_admission()) {
    for (const Allotment& allotment : admission->pod_sets) {
      std::ranges::copy(allotment.flavors | std::views::values,
                        std::back_inserter(terms.flavors[allotment.pod_set]));
    }
  }
  return terms;
}

// It keeps to the flavors of its pod set, so that it can stand in for any member of that.
void follow_gang(const Assembly& gang, Workload& increment) {
  const GangTerms& terms = gang.casting->terms;
  // What is left of a workload whose minimum has succeeded must not wait behind every later gang.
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
  if (increment.enrolment) increment.enrolment.edit().waived = gang.waived_resources();
  increment.root.for_each_pod_set([&](const Group& pod_set) {
    const auto own = terms.flavors.find(pod_set.name);
    if (own != terms.flavors.end() && increment.enrolment)
      increment.enrolment.edit().flavors = own->second;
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
  return {.pod = record.hindrance ? PodId::None : record.id,
          .rank = record.first_rank + record.rank.value_or(0),
          .position = position,
          .profile = record.profile};
}

void heed_hindrance(Workload& workload, const PodRecord& record) {
  if (record.hindrance) {
    block(workload, {record.hindrance->kind, fmt::format("pod {}: {}", record.pod.metadata.name,
                                                         record.hindrance->message)});
  }
}

void check_slices(Workload& workload, const TopologyWish& wish, int pods) {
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

}  // namespace muster::assembly
