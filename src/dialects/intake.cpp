#include "dialects/intake.h"

namespace muster::dialects {
namespace {

// A scheduler that somebody chose is kept.
std::string scheduler_for(const PodTemplate& pods, const Settings& settings) {
  const bool unchosen =
      pods.common->scheduler.empty() || pods.common->scheduler == "default-scheduler";
  return unchosen && !settings.hand_over ? settings.scheduler_name : "";
}

Intake intake_of(const PodTemplate& pods, const Settings& settings) {
  const std::string scheduler = scheduler_for(pods, settings);
  return {"", scheduler,
          scheduler.empty() && !settings.answers_to(pods.common->scheduler) &&
              !pods.common->awaits_release};
}

Intake intake_of(const Submission& work, Unlabelled unlabelled, const JobKinds& kinds) {
  if (!work.queueing.queue.empty())
    return {.holds = work.suspendable && !(work.owner && kinds.find(work.owner->kind))};
  if (!work.suspendable || work.managed() || unlabelled == Unlabelled::Free) return {};
  return {std::string(unlabelled == Unlabelled::DefaultQueue ? kDefaultQueue : ""), "", true};
}

}  // namespace

Intake intake_of(const Job& job, const Settings& settings, Unlabelled unlabelled,
                 const JobKinds& kinds) {
  if (!job.membership.group.empty()) return {};
  Intake intake = intake_of(job, unlabelled, kinds);
  if (intake.holds || !job.queueing.queue.empty())
    intake.scheduler = scheduler_for(job.pods, settings);
  return intake;
}

Intake intake_of(const Framework& framework, Unlabelled unlabelled, const JobKinds& kinds) {
  return intake_of(static_cast<const Submission&>(framework), unlabelled, kinds);
}

Intake intake_of(const Framework& framework, const Role& role, const Settings& settings) {
  if (framework.suspendable && !role.template_at.empty()) return intake_of(role.pods, settings);
  return {framework.queueing.queue};
}

// A pod that Muster binds needs no gate to wait.
Intake intake_of(const Pod& pod, const Settings& settings) {
  const bool of_a_job = pod.owner && pod.owner->kind == kJobOwner && pod.membership->group.empty();
  if (pod.queueing->queue.empty() || pod.bound() || of_a_job) return {};
  return intake_of(pod.spec, settings);
}

bool take_in(Job& job, const Settings& settings, Unlabelled unlabelled, const JobKinds& kinds) {
  const Intake intake = intake_of(job, settings, unlabelled, kinds);
  if (!intake.queue.empty()) job.queueing.queue = intake.queue;
  if (!intake.scheduler.empty()) job.pods.common.edit().scheduler = intake.scheduler;
  return intake.holds;
}

bool take_in(Framework& framework, const Settings& settings, Unlabelled unlabelled,
             const JobKinds& kinds) {
  const Intake intake = intake_of(framework, unlabelled, kinds);
  if (!intake.queue.empty()) framework.queueing.queue = intake.queue;
  for (Role& role : framework.roles) {
    if (framework.queueing.queue.empty()) break;
    const Intake own = intake_of(framework, role, settings);
    if (!own.scheduler.empty()) role.pods.common.edit().scheduler = own.scheduler;
    role.pods.common.edit().awaits_release |= own.holds;
  }
  return intake.holds;
}

}  // namespace muster::dialects
