#include "control/failer.h"

namespace muster::control {

// An owner that replaces failed pods without end would flood the cluster, so its pods only wait.
const Blocker* Failer::doom_of(const assembly::PodRecord& record) const {
  const Boxed<dialects::Owner>& owner = record.pod.owner;
  if (!record.waiting() || (owner && owner->kind != dialects::kJobOwner && owner->kind != "Pod"))
    return nullptr;
  const Workload* workload = engine_.workload(record.assembly->id);
  const bool is_doomed =
      workload && workload->blocker && workload->blocker->kind == Blocker::Kind::Fatal;
  return is_doomed ? &*workload->blocker : nullptr;
}

void Failer::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.workloads) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    if (!assembly || !assembly->is_application()) continue;
    for (const auto& [pod, record] : assembly->pods) {
      if (doom_of(*record)) agenda_.set_by(pod, now);
    }
  }
}

std::optional<Write> Failer::next(Time now) {
  while (const std::optional<PodId> id = agenda_.take_due(now)) {
    const assembly::PodRecord* record = cache_.pod(*id);
    if (const Blocker* doom = record ? doom_of(*record) : nullptr)
      return Write{FailPod{record->pod.metadata, doom->message}, record->assembly->id, *id};
  }
  return std::nullopt;
}

void Failer::finished(const Write& write, const Outcome& outcome, Time now) {
  constexpr Duration kRetryPause = std::chrono::seconds(5);
  if (outcome.kind != Outcome::Kind::Done) agenda_.set_by(write.pod, now + kRetryPause);
}

}  // namespace muster::control
