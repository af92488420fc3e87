#include "scheduler/controllers/evictor.h"

#include <algorithm>
#include <utility>

#include "dialects/kueue/recorded_eviction.h"
#include "model/backoff.h"
#include "scheduler/controllers/failed_writes.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/reasons.h"

namespace muster::controllers {
namespace {

constexpr ExponentialBackoff kEvictionBackoff{std::chrono::seconds(2), std::chrono::seconds(64)};
constexpr int kRefusalsPerDoubling = 4;
constexpr int kMaxRefusedSuspensions = 2;
// Within this time, a controller that honours the suspension has begun to delete the pods.
constexpr Duration kTimeToSuspend = std::chrono::seconds(30);

dialects::Evict make_eviction(const cache::WorkloadEntry& entry, Eviction::Cause cause,
                              const std::string& message) {
  return {.reason = status::names_of(cause).disruption,
          .message = entry.key->namespaced_name() + ' ' + message,
          .deletes = !entry.suspendable()};
}

std::optional<dialects::Evict> eviction_recorded_for(const cache::WorkloadEntry& entry) {
  using enum dialects::RecordedEviction::Cause;
  const auto eviction = dialects::recorded_eviction(*entry.kueue_workload);
  if (!eviction || eviction->cause == SuspendedByUser || entry.kueue_workload->finished())
    return std::nullopt;
  // The condition only tells a preemption from a release, but all of either kind mark a pod alike.
  const Eviction::Cause cause =
      eviction->cause == Preempted ? Eviction::Cause::Recorded : Eviction::Cause::QueueStopped;
  return make_eviction(entry, cause, eviction->condition.message);
}

}  // namespace

std::optional<dialects::Evict> Evictor::eviction_for(const cache::WorkloadEntry& entry) const {
  // A Kueue Workload that is deleted during an eviction is recreated without the Evicted condition,
  // so only one with an admission is trusted.
  if (entry.recorded_admission()) return eviction_recorded_for(entry);
  const Eviction* eviction = engine_.eviction(entry.id);
  if (entry.adds_to_gang() && engine_.eviction(entry.as_child->parent)) return std::nullopt;
  if (!eviction || (engine_.admission(entry.id) && entry.uses_kueue_workload()))
    return std::nullopt;
  return make_eviction(entry, eviction->cause, status::describe(*eviction));
}

void Evictor::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (entry && entry->is_ours &&
        ((entry->suspendable() && entry->suspendable()->suspended_by_us) || eviction_for(*entry))) {
      queue_.reschedule(id, now);
    } else {
      queue_.remove(id);
      owner_writes_.erase(id);
      progress_.erase(id);
    }
  }
}

void Evictor::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || (engine_.admission(id) && cache_.workload(id)->uses_kueue_workload()))
      continue;
    event_recorder_.warn(*cache_.workload(id), status::names_of(eviction->cause).event,
                         status::describe(*eviction));
    queue_.reschedule(id, now);
  }
}

std::optional<Write> Evictor::next_write(Time now) {
  while (writes_.empty()) {
    const std::optional<WorkloadId> id = queue_.pop(now);
    if (!id) return std::nullopt;
    if (const cache::WorkloadEntry* entry = cache_.workload(*id)) reconcile(*entry, now);
  }
  return pop_write(writes_);
}

// The child workloads that add pods to a gang are evicted with it.
void Evictor::evict_pods(const cache::WorkloadEntry& entry, dialects::Evict evict,
                         WorkloadId victim, Time now) {
  Progress& progress = progress_[victim];
  for (const auto& [id, record] : entry.pods) {
    if (!record->pod.live() || !engine_.is_placed(id) || (!evict.deletes && record->pod.disrupted))
      continue;
    if (!progress.pod_writes.try_expect(id, now)) continue;
    evict.object = record->pod.metadata;
    evict.removes_job_finalizer = evict.deletes && recovery::would_cost_retry(record->pod, cache_);
    writes_.push_back({evict, victim, id});
    ++progress.pods_in_flight;
  }
  if (!entry.gang_state) return;
  for (const WorkloadId id : entry.gang_state->children) {
    const cache::WorkloadEntry& child = *cache_.workload(id);
    if (child.adds_to_gang()) evict_pods(child, evict, victim, now);
  }
}

void Evictor::delete_pods_instead(WorkloadId id, std::string_view cause, Time now) {
  Progress& progress = progress_[id];
  if (std::exchange(progress.deletes, true)) return;
  progress.pod_writes.clear();
  record_failed_write(cache_, feedback_, event_recorder_, id, cache::FailedWrite::Kind::Suspend,
                      cause, now);
  queue_.add(id, now);
}

void Evictor::check_suspension(const cache::WorkloadEntry& entry, Time now) {
  Time& since = progress_[entry.id].suspended_since;
  since = std::min(since, now);
  if (now < since + kTimeToSuspend) return queue_.add(entry.id, since + kTimeToSuspend);
  const auto is_live = [](const auto& child) { return child.second->pod.live(); };
  if (entry.has_live_pods() || std::ranges::any_of(entry.child_pods, is_live))
    delete_pods_instead(entry.id, "its controller has left its pods", now);
}

void Evictor::reconcile(const cache::WorkloadEntry& entry, Time now) {
  const dialects::OwnerObject* owner = entry.suspendable();
  const bool is_suspended = owner && owner->suspended;
  std::optional<dialects::Evict> evict = eviction_for(entry);
  if (is_suspended && (evict || owner->suspended_by_us)) check_suspension(entry, now);
  const Progress& progress = progress_[entry.id];
  if (evict) evict->deletes |= progress.deletes;
  if (evict && (evict->deletes || !is_suspended)) evict_pods(entry, *evict, entry.id, now);
  if (!owner || progress.pods_in_flight > 0) return;
  const bool awaits_pods = progress.deletes ? evict.has_value() : entry.has_live_pods();
  // If a user has resumed the owner already, only the mark is left to remove.
  const bool resume = owner->suspended_by_us && !(is_suspended && awaits_pods);
  if (is_suspended) evict.reset();
  if (!evict && !resume) return;
  if (!owner_writes_.try_expect(entry.id, now, owner->metadata.resource_version)) return;
  writes_.push_back({dialects::SetSuspended{owner->metadata, evict.has_value(),
                                            evict && !entry.kueue_workload, owner->endpoint},
                     entry.id});
}

void Evictor::on_refusal(const Write& write, const std::string& cause, Time now) {
  Progress& progress = progress_[write.workload];
  const auto* change = std::get_if<dialects::SetSuspended>(&write.action);
  if (!change) {
    // The pods of one workload are refused together, and get one event.
    if (!std::exchange(progress.has_kept_pods, true))
      event_recorder_.warn(*cache_.workload(write.workload), "WriteFailed",
                           "could not be evicted: " + cause);
    return;
  }
  if (++progress.refusals < kMaxRefusedSuspensions) return;
  if (change->suspended) return delete_pods_instead(write.workload, cause, now);
  record_failed_write(cache_, feedback_, event_recorder_, write.workload,
                      cache::FailedWrite::Kind::Resume, cause, now);
}

void Evictor::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto known = progress_.find(write.workload);
  if (known == progress_.end()) return;
  Progress& progress = known->second;
  const auto* evict = std::get_if<dialects::Evict>(&write.action);
  if (evict) progress.pods_in_flight = std::max(0, progress.pods_in_flight - 1);
  // A pod whose condition could not be written is deleted by the suspension all the same.
  if (outcome.kind == Outcome::Kind::Done || (evict && !evict->deletes)) {
    if (evict && progress.pods_in_flight == 0) queue_.add(write.workload, now);
    return;
  }
  owner_writes_.erase(write.workload);
  progress.pod_writes.erase(write.pod);
  if (outcome.kind == Outcome::Kind::Refused) on_refusal(write, outcome.message, now);
  queue_.add(write.workload,
             now + kEvictionBackoff.for_retry(progress.refusals / kRefusalsPerDoubling));
}

}  // namespace muster::controllers
