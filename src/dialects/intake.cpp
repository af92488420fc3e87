#include "dialects/intake.h"

namespace muster::dialects {
namespace {

// A scheduler that somebody chose is kept.
std::string scheduler_for(const PodTemplate& pods, const Settings& settings) {
  const bool unchosen = pods.scheduler.empty() || pods.scheduler == "default-scheduler";
  return unchosen && !settings.hand_over ? settings.scheduler_name : "";
}

}  // namespace

Intake intake_of(const Job& job, const Settings& settings, Unlabelled unlabelled) {
  if (!job.membership.group.empty()) return {};
  if (!job.queueing.queue.empty()) return {"", scheduler_for(job.pods, settings), true};
  if (job.managed || unlabelled == Unlabelled::Free) return {};
  return {std::string(unlabelled == Unlabelled::DefaultQueue ? kDefaultQueue : ""),
          scheduler_for(job.pods, settings), true};
}

// A pod that Muster binds needs no gate to wait.
Intake intake_of(const Pod& pod, const Settings& settings) {
  const bool of_a_job = pod.owner && pod.owner->kind == kJobOwner && pod.membership.group.empty();
  if (pod.queueing.queue.empty() || pod.bound() || of_a_job) return {};
  const std::string scheduler = scheduler_for(pod.spec, settings);
  return {"", scheduler,
          scheduler.empty() && pod.spec.scheduler != settings.scheduler_name &&
              !pod.spec.awaits_release};
}

}  // namespace muster::dialects
