#include "assembly/enrolment.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "assembly/travel.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::WorkloadObject;
using Steering = Enrolment::Steering;

// A bare group's Workload is collected once the last of the pods that own it has gone.
bool has_an_owner(const WorkloadObject& workload, const Assembly& assembly) {
  absl::flat_hash_set<std::string_view> uids;
  for (const auto& [id, record] : assembly.pods) uids.insert(record->pod.metadata.uid);
  return workload.owners.empty() || std::ranges::any_of(workload.owners, [&](const auto& owner) {
           return owner.uid.empty() || uids.contains(owner.uid);
         });
}

// One that was made for an earlier object of the same name is not.
bool is_record_of(const WorkloadObject& workload, const Assembly& assembly) {
  const auto owned_by = [&](const dialects::Metadata& owner) {
    const std::string& uid = workload.owners[0].uid;
    return uid == owner.uid || uid.empty();
  };
  if (is_foreign(assembly)) return true;
  if (assembly.is_part) return false;
  if (assembly.is_group()) {
    return !assembly.pods.empty() && !(workload.finished() && assembly.has_live_pods()) &&
           (workload.of_group ? has_an_owner(workload, assembly) : owned_by(*assembly.object()));
  }
  const bool has_object =
      assembly.submission() ||
      (assembly.identity->kind == Identity::Kind::Pod && !assembly.pods.empty());
  return has_object && owned_by(*assembly.object());
}

Steering steering_of(const Assembly& assembly, const Settings& settings) {
  if (assembly.is_dispatched) return Steering::Remote;
  if (const dialects::Job* job = assembly.job.get()) {
    if (settings.answers_to(job->pods.common->scheduler)) return Steering::Bound;
    return job->suspended || job->pods.common->awaits_release ? Steering::HandedOver
                                                              : Steering::None;
  }
  // A framework's pods may get their scheduler only when they are created.
  Steering steering =
      assembly.framework && !assembly.has_live_pods() ? Steering::Bound : Steering::None;
  for (const auto& [id, record] : assembly.pods) {
    if (!record->steered || (assembly.framework && !record->pod.live())) continue;
    if (!settings.answers_to(record->pod.spec.common->scheduler)) return Steering::HandedOver;
    steering = Steering::Bound;
  }
  return steering;
}

std::optional<Blocker> blocker_of(const dialects::Queueing& queueing,
                                  const WorkloadObject* record) {
  using enum Blocker::Kind;
  if (!queueing.problem.empty()) return Blocker{Invalid, queueing.problem};
  if (!queueing.unsupported.empty()) {
    return Blocker{Invalid, fmt::format("Muster does not honour {}", queueing.unsupported)};
  }
  if (!queueing.gates.empty())
    return Blocker{Held, "is held by the admission gate " + queueing.gates};
  if (!record) return std::nullopt;
  if (!record->problem.empty())
    return Blocker{Invalid, "its Workload cannot be read: " + record->problem};
  if (!record->ignored_fields.empty()) {
    return Blocker{Invalid, "Muster does not honour its Workload's " + record->ignored_fields[0]};
  }
  const dialects::Condition* evicted = record->status.conditions.find("Evicted");
  const std::string cause = evicted && evicted->holds ? ": it " + evicted->message : "";
  if (!record->terms.active) return Blocker{Held, "is deactivated" + cause};
  if (record->status.requeue_at) return Blocker{Held, "waits to be tried again" + cause};
  return std::nullopt;
}

void follow_record(const Assembly& assembly, const Settings& settings, Workload& workload) {
  const WorkloadObject& record = *assembly.record;
  const dialects::WorkloadStatus& status = record.status;
  Enrolment& enrolment = workload.enrolment.edit();
  workload.priority = record.terms.priority;
  enrolment.record = record.metadata.uid;
  if (status.admission && !assembly.recorded_admission()) return;
  enrolment.admission = status.admission;
  if (assembly.casting) enrolment.reclaimable = status.reclaimable;
  enrolment.cleared = record.admitted() && !record.evicted();
  enrolment.evicted = status.admission && record.evicted();
  // Work that failed by itself goes to the back, and work that was preempted does not.
  const dialects::Condition* evicted = status.conditions.find("Evicted");
  if (record.evicted() &&
      (evicted->reason == "AdmissionCheck" ||
       (evicted->reason == "PodsReadyTimeout" && !settings.readiness.keeps_place))) {
    workload.created = evicted->since;
  }
  if (!status.admission) return;
  enrolment.queue = status.admission->queue;
  if (status.admission->pod_sets.size() != 1 || !workload.root.children.empty()) return;
  const Allotment& only = status.admission->pod_sets[0];
  workload.root.name = only.pod_set;
  if (only.pods < std::ssize(workload.root.members)) workload.root.members.resize(only.pods);
}

// What runs already is not, and neither is a part of something larger. Where there is no gang, each
// pod is taken by itself.
bool may_be_taken(const Assembly& assembly, const Settings& settings) {
  const dialects::Framework* framework = assembly.framework.get();
  if (assembly.job &&
      (assembly.job->managed() || !settings.answers_to(assembly.job->pods.common->scheduler)))
    return false;
  if (framework && framework->gang == dialects::Gang::None) return false;
  return names_scheduler(assembly, settings) &&
         std::ranges::none_of(assembly.pods,
                              [](const auto& entry) { return entry.second->pod.bound(); });
}

}  // namespace

void find_queue(Assembly& assembly, const QueueBook& book, const Settings& settings) {
  // Admission checks work on Workloads, so only for those does an increment get one.
  assembly.is_unrecorded =
      assembly.adds_to_gang() &&
      book.route(assembly.identity->space, assembly.annex->queueing.queue).checks.empty();
  const auto record = std::ranges::find_if(assembly.workloads, [&](const WorkloadObject& workload) {
    return !assembly.is_unrecorded && is_record_of(workload, assembly);
  });
  assembly.record = record == assembly.workloads.end() ? nullptr : &*record;
  const dialects::Queueing* queueing = assembly.queueing();
  assembly.queue = queueing ? queueing->queue : "";
  if (assembly.queue.empty()) assembly.queue = assembly.owners_queue;
  if (assembly.is_part) assembly.queue.clear();
  if (assembly.queue.empty() && assembly.record) assembly.queue = assembly.record->terms.queue;
  assembly.needs_queue = false;
  if (!assembly.queue.empty() || !queueing || assembly.is_part) return;
  if (assembly.adds_to_gang()) return;

  const dialects::Unlabelled rule = book.unlabelled(assembly.identity->space);
  const bool is_elastic = book.has_elastic_quota(assembly.identity->space);
  if ((rule == dialects::Unlabelled::Free && !is_elastic) || !may_be_taken(assembly, settings))
    return;
  const bool has_default = rule == dialects::Unlabelled::DefaultQueue;
  // An application has no object that could own a Workload.
  assembly.needs_queue = assembly.is_application() || (!has_default && !is_elastic);
  if (!assembly.needs_queue) assembly.queue = has_default ? dialects::kDefaultQueue : kElasticQueue;
}

// Kueue gives the default only to new work, so what was queued before it keeps its priority.
std::string priority_class_of(const Assembly& assembly, const QueueBook& book) {
  const dialects::Queueing* queueing = assembly.queueing();
  if (!queueing) return {};
  const auto usual = book.priorities.find("default");
  if (!queueing->priority_class.empty() || usual == book.priorities.end() ||
      assembly.queue == kElasticQueue)
    return queueing->priority_class;
  const bool is_older = assembly.record && assembly.object() &&
                        assembly.object()->created < usual->second.metadata.created;
  return is_older ? "" : usual->first;
}

void enrol(const Assembly& assembly, const QueueBook& book, const Caps& caps,
           const Settings& settings, Workload& workload) {
  const std::string& space = assembly.identity->space;
  const Route route = book.route(space, assembly.queue);
  Enrolment& enrolment = workload.enrolment.edit();
  enrolment = {route.cluster_queue, space + '/' + assembly.queue, steering_of(assembly, settings)};
  enrolment.waived = assembly.waived_resources();
  if (assembly.mould) {
    enrolment.fewest = assembly.job->min_parallelism;
    enrolment.caps = caps.uses(space, assembly.mould->pod.spec);
  } else if (assembly.framework && assembly.casting) {
    for (const auto& [name, section] : assembly.casting->sections) {
      for (CapUse& use : caps.uses(space, section.mould.pod.spec)) {
        use.pod_set = name;
        enrolment.caps.push_back(std::move(use));
      }
    }
  }
  if (assembly.record) follow_record(assembly, settings, workload);
  if (assembly.is_unrecorded) {
    enrolment.keeps_no_record = enrolment.cleared = true;
    enrolment.evicted =
        route.cluster_stop == dialects::Stop::Drain || route.local_stop == dialects::Stop::Drain;
  }
  if (assembly.job && enrolment.cleared && assembly.record->pod_sets.size() == 1)
    enrolment.pristine = assembly.record->pod_sets[0].pods.shape;
  enrolment.cleared =
      enrolment.cleared && !outgrows_record(assembly, workload) && !has_lost_all_pods(assembly);

  const dialects::Queueing queueing =
      assembly.queueing() ? *assembly.queueing() : dialects::Queueing{};
  std::optional<Blocker> blocker =
      route.blocker ? route.blocker : blocker_of(queueing, assembly.record);
  if (const auto known = book.priorities.find(priority_class_of(assembly, book));
      known != book.priorities.end()) {
    workload.priority = known->second.value;
  } else if (!queueing.priority_class.empty() && !blocker) {
    blocker = {Blocker::Kind::Misconfigured,
               fmt::format("its WorkloadPriorityClass {} does not exist", queueing.priority_class)};
  }
  if (!blocker) blocker = travel_blocker(assembly);
  if (assembly.is_dispatched) leave_placing_to_worker(workload);
  if (blocker && !enrolment.admission) block_first(workload, std::move(*blocker));
}

// What adds to a gang is evicted with it, and so protects it too.
void heed_protection(const Assembly& assembly, Workload& workload) {
  const auto heed = [&](const auto& records) {
    for (const auto& [id, record] : records) {
      if (record->pod.ended()) continue;
      const dialects::PodCommon& common = *record->pod.spec.common;
      workload.evictable &= common.preemptable;
      workload.timing.restartable &= record->pod.undisturbed_until() == Time{};
      if (common.tenancy)
        workload.timing.protection =
            std::max(workload.timing.protection, common.tenancy->protection);
    }
  };
  if (const dialects::Submission* owner = assembly.submission())
    workload.evictable &= owner->preemptable;
  heed(assembly.pods);
  heed(assembly.extras);
}

void enrol_tenant(const Assembly& assembly, Workload& workload) {
  const Tenant& tenant = *assembly.tenant;
  if (tenant.blocker) block_first(workload, *tenant.blocker);
  if (tenant.queue.empty()) workload.preempts &= tenant.preempts;
  if (!tenant.has_priority) workload.priority = 0;
  if (tenant.waiting_time) workload.timing.due = workload.created + *tenant.waiting_time;
  if (tenant.queue.empty()) return;
  Enrolment& enrolment = workload.enrolment.edit();
  enrolment = {
      .queue = tenant.queue, .tabs = tenant.tabs, .keeps_no_record = true, .cleared = true};
  // A gang that waits holds nothing, so only what is added to gangs needs an order of shares.
  if (tenant.system == dialects::Tenancy::System::Volcano && !enrolment.tabs.all.empty())
    enrolment.tabs.all[0].orders = assembly.annex != nullptr;
}

}  // namespace muster::assembly
