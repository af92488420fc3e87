#include "scheduler/controllers/gang_failure_controller.h"

namespace muster::controllers {

// An owner that replaces failed pods without limit would flood the cluster, so its pods are left
// pending.
const Blocker* GangFailureController::fatal_blocker_of(const cache::PodRecord& record) const {
  const CopyOnWrite<dialects::OwnerReference>& owner = record.pod.owner;
  if (!record.waiting() || (owner && owner->kind != dialects::kJobOwner && owner->kind != "Pod"))
    return nullptr;
  const Workload* workload = engine_.workload(record.entry->id);
  const bool is_fatal =
      workload && workload->blocker && workload->blocker->kind == Blocker::Kind::Fatal;
  return is_fatal ? &*workload->blocker : nullptr;
}

void GangFailureController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.workloads) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (!entry || !entry->is_application()) continue;
    for (const auto& [pod, record] : entry->pods) {
      if (fatal_blocker_of(*record)) queue_.add(pod, now);
    }
  }
}

std::optional<Write> GangFailureController::next_write(Time now) {
  while (const std::optional<PodId> id = queue_.pop(now)) {
    const cache::PodRecord* record = cache_.pod(*id);
    if (const Blocker* blocker = record ? fatal_blocker_of(*record) : nullptr)
      return Write{dialects::FailPod{record->pod.metadata, blocker->message}, record->entry->id,
                   *id};
  }
  return std::nullopt;
}

void GangFailureController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  constexpr Duration kRetryPause = std::chrono::seconds(5);
  if (outcome.kind != Outcome::Kind::Done) queue_.add(write.pod, now + kRetryPause);
}

}  // namespace muster::controllers
