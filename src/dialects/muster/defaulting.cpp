#include "dialects/muster/defaulting.h"

namespace muster::dialects {
namespace {

// Returns the scheduler name to set. A scheduler that the user chose is kept.
std::string scheduler_for(const PodTemplate& pods, const Settings& settings) {
  const bool unchosen =
      pods.common->scheduler.empty() || pods.common->scheduler == "default-scheduler";
  return unchosen && !settings.hand_over ? settings.scheduler_name : "";
}

Defaulting defaulting_for(const PodTemplate& pods, const Settings& settings) {
  const std::string scheduler = scheduler_for(pods, settings);
  return {"", scheduler,
          scheduler.empty() && !settings.is_own_scheduler_name(pods.common->scheduler) &&
              !pods.common->has_admission_gate};
}

Defaulting defaulting_for(const OwnerObject& work, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds) {
  if (!work.queue_request.queue.empty())
    return {.holds = work.suspendable && !(work.owner && kinds.find(work.owner->kind))};
  if (!work.suspendable || work.has_parent() || unlabelled == UnlabelledPolicy::Unmanaged)
    return {};
  return {std::string(unlabelled == UnlabelledPolicy::DefaultQueue ? kDefaultQueue : ""), "", true};
}

}  // namespace

Defaulting defaulting_for(const Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds) {
  if (!job.membership.group.empty()) return {};
  Defaulting defaulting = defaulting_for(job, unlabelled, kinds);
  if (defaulting.holds || !job.queue_request.queue.empty())
    defaulting.scheduler = scheduler_for(job.pods, settings);
  return defaulting;
}

Defaulting defaulting_for(const FrameworkJob& framework, UnlabelledPolicy unlabelled,
                          const JobKinds& kinds) {
  return defaulting_for(static_cast<const OwnerObject&>(framework), unlabelled, kinds);
}

Defaulting defaulting_for(const FrameworkJob& framework, const Role& role,
                          const Settings& settings) {
  if (framework.suspendable && !role.template_at.empty())
    return defaulting_for(role.pods, settings);
  return {framework.queue_request.queue};
}

// A pod that Muster binds needs no gate to wait.
Defaulting defaulting_for(const Pod& pod, const Settings& settings) {
  const bool of_a_job = pod.owner && pod.owner->kind == kJobOwner && pod.membership->group.empty();
  if (pod.queue_request->queue.empty() || pod.bound() || of_a_job) return {};
  return defaulting_for(pod.spec, settings);
}

bool apply_defaults(Job& job, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds) {
  const Defaulting defaulting = defaulting_for(job, settings, unlabelled, kinds);
  if (!defaulting.queue.empty()) job.queue_request.queue = defaulting.queue;
  if (!defaulting.scheduler.empty()) job.pods.common.edit().scheduler = defaulting.scheduler;
  return defaulting.holds;
}

bool apply_defaults(FrameworkJob& framework, const Settings& settings, UnlabelledPolicy unlabelled,
                    const JobKinds& kinds) {
  const Defaulting defaulting = defaulting_for(framework, unlabelled, kinds);
  if (!defaulting.queue.empty()) framework.queue_request.queue = defaulting.queue;
  for (Role& role : framework.roles) {
    if (framework.queue_request.queue.empty()) break;
    const Defaulting own = defaulting_for(framework, role, settings);
    if (!own.scheduler.empty()) role.pods.common.edit().scheduler = own.scheduler;
    role.pods.common.edit().has_admission_gate |= own.holds;
  }
  return defaulting.holds;
}

}  // namespace muster::dialects
