#include "assembly/enrolment.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::WorkloadObject;
using Steering = Enrolment::Steering;

// One that was made for an earlier object of the same name is not.
bool is_record_of(const WorkloadObject& workload, const Assembly& assembly) {
  const auto owned_by = [&](const dialects::Metadata& owner) {
    const std::string& uid = workload.owners[0].uid;
    return uid == owner.uid || uid.empty();
  };
  switch (assembly.identity->kind) {
    case Identity::Kind::Job:
      return assembly.job && owned_by(assembly.job->metadata);
    case Identity::Kind::Pod:
      return !assembly.pods.empty() && owned_by(assembly.first_pod().metadata);
    case Identity::Kind::PodGroup:
      return !assembly.pods.empty() && !(workload.finished() && assembly.has_live_pods());
    case Identity::Kind::Workload:
      return true;
  }
  return false;
}

Steering steering_of(const Assembly& assembly, const std::string& scheduler_name) {
  if (const dialects::Job* job = assembly.job.get()) {
    if (job->pods.scheduler == scheduler_name) return Steering::Bound;
    return job->suspended || job->pods.awaits_release ? Steering::HandedOver : Steering::None;
  }
  Steering steering = Steering::None;
  for (const auto& [id, record] : assembly.pods) {
    if (!record->steered) continue;
    if (record->pod.spec.scheduler != scheduler_name) return Steering::HandedOver;
    steering = Steering::Bound;
  }
  return steering;
}

std::optional<Blocker> blocker_of(const dialects::Queueing& queueing,
                                  const WorkloadObject* record) {
  using enum Blocker::Kind;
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

void follow_record(const WorkloadObject& record, const Settings& settings, Workload& workload) {
  const dialects::WorkloadStatus& status = record.status;
  Enrolment& enrolment = *workload.enrolment;
  workload.priority = record.terms.priority;
  enrolment.admission = status.admission;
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

}  // namespace

void find_queue(Assembly& assembly, const QueueBook& book, const std::string& scheduler_name) {
  const auto record = std::ranges::find_if(assembly.workloads, [&](const WorkloadObject& workload) {
    return is_record_of(workload, assembly);
  });
  assembly.record = record == assembly.workloads.end() ? nullptr : &*record;
  const dialects::Queueing* queueing = assembly.queueing();
  assembly.queue = queueing ? queueing->queue : "";
  if (assembly.queue.empty() && assembly.record) assembly.queue = assembly.record->terms.queue;
  assembly.needs_queue = false;
  if (!assembly.queue.empty() || !queueing) return;

  // What runs already is not taken, and neither is a part of something larger.
  const dialects::Unlabelled rule = book.unlabelled(assembly.identity->space);
  const dialects::Job* job = assembly.job.get();
  if (rule == dialects::Unlabelled::Free ||
      (job && (job->managed || job->pods.scheduler != scheduler_name)) ||
      std::ranges::any_of(assembly.pods,
                          [](const auto& entry) { return entry.second->pod.bound(); })) {
    return;
  }
  assembly.needs_queue = rule == dialects::Unlabelled::QueueRequired;
  if (!assembly.needs_queue) assembly.queue = dialects::kDefaultQueue;
}

void enrol(const Assembly& assembly, const QueueBook& book, const Caps& caps,
           const Settings& settings, Workload& workload) {
  const std::string& space = assembly.identity->space;
  const Route route = book.route(space, assembly.queue);
  Enrolment& enrolment =
      workload.enrolment.emplace(Enrolment{route.cluster_queue, space + '/' + assembly.queue,
                                           steering_of(assembly, settings.scheduler_name)});
  if (assembly.mould) {
    enrolment.fewest = assembly.job->min_parallelism;
    enrolment.caps = caps.uses(space, assembly.mould->pod.spec);
  }
  if (assembly.record) follow_record(*assembly.record, settings, workload);

  const dialects::Queueing queueing =
      assembly.queueing() ? *assembly.queueing() : dialects::Queueing{};
  std::optional<Blocker> blocker =
      route.blocker ? route.blocker : blocker_of(queueing, assembly.record);
  if (const auto known = book.priorities.find(queueing.priority_class);
      known != book.priorities.end()) {
    workload.priority = known->second.value;
  } else if (!queueing.priority_class.empty() && !blocker) {
    blocker = {Blocker::Kind::Misconfigured,
               fmt::format("its WorkloadPriorityClass {} does not exist", queueing.priority_class)};
  }
  if (blocker && !enrolment.admission) {
    if (workload.blocker && workload.blocker->kind != Blocker::Kind::Invalid)
      workload.blocker.reset();
    block(workload, std::move(*blocker));
  }
}

}  // namespace muster::assembly
