#include "control/recovery/start_timeouts.h"

#include <algorithm>

#include "assembly/health/troubles.h"
#include "assembly/workloads.h"

namespace muster::control::recovery {

// A large image may take long to pull, so only an error has the shorter timeout.
Time StartTimeouts::deadline_of(const assembly::PodRecord* record) const {
  if (!record || !record->pod.start_delay || !record->running() || !record->assembly) return kNever;
  const assembly::Assembly& assembly = *record->assembly;
  const dialects::StartDelay& delay = *record->pod.start_delay;
  if (!assembly.ours || !assembly::is_gang(assembly) || delay.since == kNever) return kNever;
  const std::optional<Duration> patience = settings_.readiness.timeout;
  const Time last = patience ? delay.since + *patience : kNever;
  return delay.is_error() ? std::min(last, delay.since + settings_.gang_timeout) : last;
}

void StartTimeouts::observe(const assembly::Changes& changes, Time /*now*/) {
  for (const PodId id : changes.pods) {
    const Time deadline = deadline_of(cache_.pod(id));
    if (deadline != kNever || agenda_.size() > 0) agenda_.set(id, deadline);
  }
  // The pod of an increment may have joined the quorum since its last change.
  for (const WorkloadId id : changes.workloads) {
    const assembly::Assembly* gang = cache_.assembly(id);
    if (!gang || !gang->casting) continue;
    for (const auto& [pod, record] : gang->pods) {
      if (record->pod.start_delay) agenda_.set(pod, deadline_of(record));
    }
  }
}

void StartTimeouts::follow(const engine::Decisions& decisions, Time now) {
  if (!decisions.brake_moved) return;
  for (const PodId pod : std::exchange(reprieved_, {})) agenda_.set(pod, now);
}

std::optional<Write> StartTimeouts::next(Time now) {
  std::set<WorkloadId> seen;
  while (const std::optional<PodId> id = agenda_.take_due(now)) {
    const assembly::PodRecord* record = cache_.pod(*id);
    if (deadline_of(record) > now) continue;
    const WorkloadId gang = record->assembly->id;
    if (!seen.insert(gang).second || assembly::is_running_sweep(*record->assembly)) continue;
    if (!engine_.brake().lets_evict(engine_.thousandths_of(gang))) {
      reprieved_.insert(*id);
      continue;
    }
    engine_.order_eviction(
        gang, {Eviction::Cause::CannotStart, assembly::describe_start_delay(record->pod)});
  }
  return std::nullopt;
}

}  // namespace muster::control::recovery
