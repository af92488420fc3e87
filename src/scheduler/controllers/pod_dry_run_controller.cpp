#include "scheduler/controllers/pod_dry_run_controller.h"

namespace muster::controllers {

std::optional<Write> PodDryRunController::next_write(Time now) {
  std::optional<cache::DryRunCache::Request> request = feedback_.dry_runs().take_due(now);
  if (!request) return std::nullopt;
  return Write{
      .action = dialects::DryRunPod{{request->ns, "muster-dry-run"}, std::move(request->pod)},
      .ticket = request->key};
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
