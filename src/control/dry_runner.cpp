#include "control/dry_runner.h"

namespace muster::control {

std::optional<Write> DryRunner::next(Time now) {
  std::optional<assembly::DryRuns::Request> request = cache_.dry_runs().take_due(now);
  if (!request) return std::nullopt;
  return Write{.action = DryRunPod{{request->space, "muster-dry-run"}, std::move(request->pods)},
               .ticket = request->key};
}

// A refusal may be for Muster's account alone, so it does not show that real pods would be refused.
void DryRunner::finished(const Write& write, const Outcome& outcome, Time now) {
  cache_.note_dry_run(write.ticket, outcome.admitted.get(), now);
}

}  // namespace muster::control
