#include "scheduler/controllers/pending_status_controller.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "scheduler/controllers/tenant.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/reasons.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

// A workload is synced this long after its last change, or at the latest this long after its first.
constexpr Duration kPendingQuietPeriod = 1s;
constexpr Duration kMaxPendingDelay = 10s;
constexpr Duration kMinResyncInterval = 5s;
constexpr Duration kResyncIntervalPerPod = 50ms;
// Each sync costs a placement, and a decision must not wait behind many of them.
constexpr int kMaxPendingSyncsPerCall = 16;

dialects::WaitCondition pod_condition_for(const engine::Refusal& refusal) {
  return {status::names_of(status::classify(refusal)).pod_condition, status::describe(refusal)};
}

// With no waiting pod and no pending Workload, only an event could report the refusal. A suspension
// gets none, since it is the user's own doing and no failure.
bool needs_only_event(const cache::WorkloadEntry& entry, const engine::Refusal& refusal) {
  return !entry.kueue_workload && status::classify(refusal) != status::PendingReason::Held;
}

// Whether the estimate has moved by less than a tenth of the time that is left.
bool is_close_estimate(const engine::StartEstimate& written, const engine::StartEstimate& latest,
                       Time now) {
  return written.start != kNever && latest.start != kNever && written.start >= now &&
         std::chrono::abs(latest.start - written.start) < (latest.start - now) / 10;
}

}  // namespace

void PendingStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.workloads) mark_dirty(id, now);
}

void PendingStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.waiting) mark_dirty(id, now);
  for (const WorkloadId id : decisions.reserved) {
    const std::optional<engine::StartEstimate> estimate = engine_.estimate(id, now);
    if (estimate && std::ranges::count(engine_.reservations(), id, &engine::Reservation::id) > 0) {
      events_.inform(*cache_.workload(id), "Reserved",
                     "has a reservation; " + status::describe(*estimate, format_time));
    }
  }
  for (const WorkloadId id : decisions.lapsed) {
    events_.warn(
        *cache_.workload(id), "ReservationLapsed",
        "lost its reservation, which had gained nothing, and will be given one again later");
  }
}

std::optional<Write> PendingStatusController::next_write(Time now) {
  while (const std::optional<WorkloadId> id = queue_.pop(now))
    due_.push(tenant_of(*cache_.workload(*id), engine_), *id);
  for (int syncs = 0;; ++syncs) {
    if (workload_write_) return Write{*std::exchange(workload_write_, std::nullopt)};
    if (std::optional<Write> write = next_pod_write()) return write;
    const std::optional<WorkloadId> id =
        syncs < kMaxPendingSyncsPerCall ? due_.pop() : std::nullopt;
    if (!id) return std::nullopt;
    sync(*id, now);
  }
}

void PendingStatusController::mark_dirty(WorkloadId id, Time now) {
  due_.erase(id);
  if (!cache_.workload(id)) {
    queue_.remove(id);
    states_.erase(id);
    return;
  }
  Time& first_change = states_[id].first_change;
  first_change = std::min(first_change, now);
  queue_.reschedule(id, std::min(now + kPendingQuietPeriod, first_change + kMaxPendingDelay));
}

void PendingStatusController::sync(WorkloadId id, Time now) {
  const cache::WorkloadEntry& entry = *cache_.workload(id);
  const std::optional<engine::Refusal> refusal = engine_.explain(id);
  const bool lacks_quota = refusal && entry.kueue_workload && !engine_.admission(id);
  if (entry.waiting_pods == 0 && !lacks_quota && !(refusal && needs_only_event(entry, *refusal))) {
    states_.erase(id);
    return;
  }

  ReportState& state = states_[id];
  state.first_change = kNever;
  queue_.reschedule(id, now + resync_interval());
  for (const auto& [pod, record] : entry.pods) {
    if (record->waiting()) pods_to_write_.push_back(pod);
  }
  pod_condition_.reset();
  if (!refusal) return;

  const status::PendingReasonNames names = status::names_of(status::classify(*refusal));
  const std::string message = status::describe(*refusal) + estimate_suffix(id, state, now);
  pod_condition_ = {names.pod_condition, message};
  if (lacks_quota) {
    dialects::SetWorkloadStatus write{entry.kueue_workload->metadata, entry.kueue_workload->status};
    write.status.conditions.set({"QuotaReserved", false, names.workload_condition, message, now});
    if (write.status != entry.kueue_workload->status) workload_write_ = std::move(write);
  }
  if (std::exchange(state.event_reason, names.pod_condition) != names.pod_condition)
    events_.warn(entry, "FailedScheduling", message);
}

Duration PendingStatusController::resync_interval() const {
  const auto backlog =
      std::max<int64_t>(cache_.waiting_pods(), static_cast<int64_t>(engine_.waiting_workloads()));
  return std::max(kMinResyncInterval, kResyncIntervalPerPod * backlog);
}

// An estimate drifts, and each change of the message costs a write for every pod. So it is rounded
// up to a minute, and small changes are ignored.
std::string PendingStatusController::estimate_suffix(WorkloadId id, ReportState& state, Time now) {
  if (std::optional<engine::StartEstimate> latest = engine_.estimate(id, now)) {
    if (latest->start != kNever)
      latest->start = std::chrono::ceil<std::chrono::minutes>(latest->start);
    if (!state.estimate || !is_close_estimate(*state.estimate, *latest, now))
      state.estimate = latest;
  }
  return state.estimate ? "; " + status::describe(*state.estimate, format_time) : "";
}

std::optional<Write> PendingStatusController::next_pod_write() {
  while (!pods_to_write_.empty()) {
    const cache::PodRecord* record = cache_.pod(pods_to_write_.front());
    pods_to_write_.pop_front();
    if (!record || !record->waiting() || engine_.is_placed(record->id)) continue;
    const dialects::Pod& pod = record->pod;
    // The API server gives a gated pod a condition of its own, which other tools rely on.
    if (!pod.spec.common->gates.empty() || pod.spec.common->has_admission_gate) continue;
    const std::optional<dialects::WaitCondition> condition =
        record->blocker ? pod_condition_for({.blocker = *record->blocker}) : pod_condition_;
    if (condition && condition != *pod.condition)
      return Write{dialects::SetWaiting{pod.metadata, *condition, pod.condition->reason.empty()}};
  }
  return std::nullopt;
}

}  // namespace muster::controllers
