#include "scheduler/controllers/pod_dry_run_controller.h"

namespace muster::controllers {

std::optional<Write> PodDryRunController::next_write(Time now) {
  cache::DryRunCache& dry_runs = feedback_.dry_runs();
  std::optional<cache::DryRunCache::Request> request =
      scope_ == Scope::Urgent ? dry_runs.take_urgent(now) : dry_runs.take_due(now);
  if (!request) return std::nullopt;
  return Write{
      .action = dialects::DryRunPod{{request->ns, "muster-dry-run"}, std::move(request->pod)},
      .ticket = request->key};
}

Time PodDryRunController::next_deadline() const {
  if (scope_ == Scope::All) return cache_.dry_run_cache().next_deadline();
  return cache_.dry_run_cache().has_urgent() ? kAtOnce : kNever;
}

// A refusal may apply only to Muster's service account, so it does not prove that the real pods
// would be refused.
void PodDryRunController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const cache::DryRunCache::Result result{outcome.admitted.get(),
                                          outcome.kind == Outcome::Kind::Refused};
  for (const WorkloadId id : feedback_.record_dry_run(write.ticket, result, now)) {
    const cache::WorkloadEntry& entry = *cache_.workload(id);
    if (entry.has_live_pods()) continue;
    event_recorder_.warn(
        entry, "DryRunFailed",
        "is planned without what admission would add to its pods: " + outcome.message);
  }
}

}  // namespace muster::controllers
