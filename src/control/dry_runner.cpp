#include "control/dry_runner.h"

namespace muster::control {

std::optional<Write> DryRunner::next(Time now) {
  std::optional<assembly::DryRuns::Request> request = cache_.dry_runs().take_due(now);
  if (!request) return std::nullopt;
  return Write{.action = DryRunPod{{request->space, "muster-dry-run"}, std::move(request->pod)},
               .ticket = request->key};
}

// A refusal may be for Muster's account alone, so it does not show that real pods would be refused.
void DryRunner::finished(const Write& write, const Outcome& outcome, Time now) {
  const assembly::DryRuns::Answer answer{outcome.admitted.get(),
                                         outcome.kind == Outcome::Kind::Refused};
  for (const WorkloadId id : cache_.note_dry_run(write.ticket, answer, now)) {
    const assembly::Assembly& assembly = *cache_.assembly(id);
    if (assembly.has_live_pods()) continue;
    announcer_.warn(assembly, "DryRunFailed",
                    "is planned without what admission would add to its pods: " + outcome.message);
  }
}

}  // namespace muster::control
