#include "scheduler/controllers/evictor.h"

#include "scheduler/controllers/failed_writes.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"
#include "scheduler/controllers/workload_draft.h"
#include "scheduler/status/messages.h"

namespace muster::controllers {
namespace {

constexpr Duration kEvictionPause = std::chrono::seconds(2);
constexpr int kRefusedSuspensions = 2;
// Within this time, a controller that honours the suspension has begun to delete the pods.
constexpr Duration kTimeToSuspend = std::chrono::seconds(30);

dialects::Evict make_eviction(const cache::WorkloadEntry& entry, bool preempted,
                              const std::string& cause) {
  return {.reason = preempted ? "PreemptionByScheduler" : "ReleasedByScheduler",
          .message = entry.key->namespaced_name() + ' ' + cause,
          .deletes = !entry.suspendable()};
}

}  // namespace

std::optional<dialects::Evict> Evictor::eviction_for(const cache::WorkloadEntry& entry) const {
  // A Kueue Workload that is deleted during an eviction is recreated without the Evicted condition,
  // so only one with an admission is trusted.
  if (const dialects::KueueWorkload* record = entry.kueue_workload; entry.recorded_admission()) {
    if (!record->evicted() || record->finished()) return std::nullopt;
    const dialects::Condition& evicted = *record->status.conditions.find("Evicted");
    if (evicted.message == kSuspendedByHand) return std::nullopt;
    return make_eviction(entry, evicted.reason == "Preempted", evicted.message);
  }
  const Eviction* eviction = engine_.eviction(entry.id);
  if (entry.adds_to_gang() && engine_.eviction(entry.as_child->parent)) return std::nullopt;
  if (!eviction || (engine_.admission(entry.id) && entry.uses_kueue_workload()))
    return std::nullopt;
  return make_eviction(entry, !eviction->is_release(), status::describe(*eviction));
}

void Evictor::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.touched) {
    const cache::WorkloadEntry* entry = cache_.workload(id);
    if (entry && entry->is_ours &&
        ((entry->suspendable() && entry->suspendable()->suspended_by_us) || eviction_for(*entry))) {
      timer_queue_.set(id, now);
    } else if (sent_.erase(id) > 0 || timer_queue_.next_deadline() != kNever) {
      timer_queue_.erase(id);
    }
  }
}

void Evictor::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || (engine_.admission(id) && cache_.workload(id)->uses_kueue_workload()))
      continue;
    event_recorder_.warn(*cache_.workload(id), eviction->is_release() ? "Released" : "Preempted",
                         status::describe(*eviction));
    timer_queue_.set(id, now);
  }
}

std::optional<Write> Evictor::next_write(Time now) {
  while (writes_.empty()) {
    const std::optional<WorkloadId> id = timer_queue_.take_due(now);
    if (!id) return std::nullopt;
    if (const cache::WorkloadEntry* entry = cache_.workload(*id)) reconcile(*entry, now);
  }
  return pop_write(writes_);
}

// The child workloads that add pods to a gang are evicted with it.
void Evictor::evict_pods(const cache::WorkloadEntry& entry, dialects::Evict evict,
                         WorkloadId victim) {
  Sent& sent = sent_[victim];
  for (const auto& [id, record] : entry.pods) {
    if (!record->pod.live() || !engine_.is_placed(id) || (!evict.deletes && record->pod.disrupted))
      continue;
    if (!sent.pods.insert(id).second) continue;
    evict.object = record->pod.metadata;
    evict.removes_job_finalizer = evict.deletes && recovery::would_cost_retry(record->pod, cache_);
    writes_.push_back({evict, victim, id});
    ++sent.pods_in_flight;
  }
  if (!entry.gang_state) return;
  for (const WorkloadId id : entry.gang_state->children) {
    const cache::WorkloadEntry& annex = *cache_.workload(id);
    if (annex.adds_to_gang()) evict_pods(annex, evict, victim);
  }
}

void Evictor::delete_pods_instead(WorkloadId id, std::string_view cause, Time now) {
  Sent& sent = sent_[id];
  if (std::exchange(sent.deletes, true)) return;
  sent.pods.clear();
  record_failed_write(cache_, event_recorder_, id, cache::FailedWrite::Kind::Suspend, cause, now);
  timer_queue_.set_no_later_than(id, now);
}

void Evictor::check_suspension(const cache::WorkloadEntry& assembly, Time now) {
  Time& since = sent_[assembly.id].suspended_since;
  since = std::min(since, now);
  if (now < since + kTimeToSuspend)
    return timer_queue_.set_no_later_than(assembly.id, since + kTimeToSuspend);
  const auto is_live = [](const auto& entry) { return entry.second->pod.live(); };
  if (assembly.has_live_pods() || std::ranges::any_of(assembly.child_pods, is_live))
    delete_pods_instead(assembly.id, "its controller has left its pods", now);
}

void Evictor::reconcile(const cache::WorkloadEntry& entry, Time now) {
  const dialects::OwnerObject* job = entry.suspendable();
  const bool is_suspended = job && job->suspended;
  std::optional<dialects::Evict> evict = eviction_for(entry);
  if (is_suspended && (evict || job->suspended_by_us)) check_suspension(entry, now);
  Sent& sent = sent_[entry.id];
  if (evict) evict->deletes |= sent.deletes;
  if (evict && (evict->deletes || !is_suspended)) evict_pods(entry, *evict, entry.id);
  if (!job || sent.pods_in_flight > 0) return;
  const bool awaits_pods = sent.deletes ? evict.has_value() : entry.has_live_pods();
  // If a user has resumed the owner already, only the mark is left to remove.
  const bool resume = job->suspended_by_us && !(is_suspended && awaits_pods);
  if (is_suspended) evict.reset();
  if (!evict && !resume) return;
  if (std::exchange(sent.job_version, job->metadata.resource_version) ==
      job->metadata.resource_version)
    return;
  writes_.push_back({dialects::SetSuspended{job->metadata, evict.has_value(),
                                            evict && !entry.kueue_workload, job->endpoint},
                     entry.id});
}

void Evictor::on_refusal(const Write& write, const std::string& cause, Time now) {
  Sent& sent = sent_[write.workload];
  const auto* change = std::get_if<dialects::SetSuspended>(&write.any_write);
  if (!change) {
    // The pods of one workload are refused together, and get one event.
    if (!std::exchange(sent.has_kept_pods, true))
      event_recorder_.warn(*cache_.workload(write.workload), "WriteFailed",
                           "could not be evicted: " + cause);
    return;
  }
  if (++sent.refusals < kRefusedSuspensions) return;
  if (change->suspended) return delete_pods_instead(write.workload, cause, now);
  record_failed_write(cache_, event_recorder_, write.workload, cache::FailedWrite::Kind::Resume,
                      cause, now);
}

void Evictor::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto entry = sent_.find(write.workload);
  if (entry == sent_.end()) return;
  Sent& sent = entry->second;
  const auto* evict = std::get_if<dialects::Evict>(&write.any_write);
  if (evict) sent.pods_in_flight = std::max(0, sent.pods_in_flight - 1);
  // A pod whose condition could not be written is deleted by the suspension all the same.
  if (outcome.kind == Outcome::Kind::Done || (evict && !evict->deletes)) {
    if (evict && sent.pods_in_flight == 0) timer_queue_.set_no_later_than(write.workload, now);
    return;
  }
  sent.job_version.reset();
  sent.pods.erase(write.pod);
  if (outcome.kind == Outcome::Kind::Refused) on_refusal(write, outcome.message, now);
  timer_queue_.set_no_later_than(write.workload,
                                 now + kEvictionPause * (1 << std::min(sent.refusals / 4, 5)));
}

}  // namespace muster::controllers
