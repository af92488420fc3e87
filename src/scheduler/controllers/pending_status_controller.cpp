#include "scheduler/controllers/pending_status_controller.h"

#include <algorithm>

#include "scheduler/status/messages.h"

namespace muster::controllers {
namespace {

using dialects::WaitCondition;
using engine::StartEstimate;
using namespace std::chrono_literals;

constexpr Duration kRest = 1s;
constexpr Duration kLongestSilence = 10s;
constexpr Duration kShortestInterval = 5s;
constexpr Duration kIntervalPerPod = 50ms;
// Each review is a placement, and decisions must not wait behind many.
constexpr int kReviewsAtOnce = 16;

const char* reason_of(const Blocker& blocker) {
  using enum Blocker::Kind;
  switch (blocker.kind) {
    case Incomplete:
      return "Incomplete";
    case Held:
      return "Held";
    case Invalid:
    case Fatal:
      return "Invalid";
    case Refused:
      return "SchedulerError";
    case Misconfigured:
      return "Misconfigured";
    case Dependent:
      return "WaitingForDependency";
  }
  return "";
}

// As Kueue names it on a Workload.
const char* quota_reason_of(const engine::Refusal& refusal) {
  using enum engine::FlavorRefusal::Cause;
  const auto any = [&](engine::FlavorRefusal::Cause cause) {
    return std::ranges::count(refusal.flavors, cause, &engine::FlavorRefusal::cause) > 0;
  };
  if (refusal.blocker) {
    if (refusal.blocker->kind == Blocker::Kind::Incomplete) return "PendingEvaluation";
    if (refusal.blocker->kind == Blocker::Kind::Dependent) return "WaitingForDependency";
    return refusal.blocker->kind == Blocker::Kind::Held ? "Suspended" : "Misconfigured";
  }
  if (refusal.pods_to_leave) return "WaitingForPreemptedWorkloads";
  if (!refusal.would_delay.empty()) return "WaitingForReservation";
  if (refusal.flavors.empty() || any(QuotaInUse)) return "WaitingForQuota";
  if (any(NoCapacity)) return "TopologyPlacementFailed";
  return any(NeverEnough) ? "ExceedsMaxQuota" : "NoMatchingFlavor";
}

// Autoscalers buy nodes for "Unschedulable", so that is said only where they would let it start.
WaitCondition condition_of(const engine::Refusal& refusal) {
  using enum engine::ScaleUpStatus::Kind;
  const engine::ScaleUpStatus::Kind prospect = refusal.scale_up ? refusal.scale_up->kind : NoGroup;
  const char* reason = refusal.partial_gang ? "Incomplete" : quota_reason_of(refusal);
  if (refusal.lacks_capacity()) reason = prospect == NoQuota ? "WaitingForQuota" : "Unschedulable";
  if (prospect == Booting || prospect == Requested) reason = "WaitingForNodes";
  return {refusal.blocker ? reason_of(*refusal.blocker) : reason, status::describe(refusal)};
}

}  // namespace

void PendingStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.workloads) stir(id, now);
}

void PendingStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.waiting) stir(id, now);
  for (const WorkloadId id : decisions.reserved) {
    if (const std::optional<StartEstimate> estimate = engine_.estimate(id, now);
        estimate && is_reserved(id)) {
      event_recorder_.inform(*cache_.workload(id), "Reserved",
                             "has a reservation; " + status::describe(*estimate, format_time));
    }
  }
  for (const WorkloadId id : decisions.lapsed) {
    event_recorder_.warn(
        *cache_.workload(id), "ReservationLapsed",
        "lost its reservation, which had gained nothing, and will be given one again later");
  }
}

bool PendingStatusController::is_reserved(WorkloadId id) const {
  return std::ranges::count(engine_.reservations(), id, &engine::Reservation::id) > 0;
}

// An estimate drifts, and each change of the message is a write for every pod.
std::string PendingStatusController::estimate_for(WorkloadId id, ReportState& known, Time now) {
  if (std::optional<StartEstimate> latest = engine_.estimate(id, now)) {
    if (latest->start != kNever)
      latest->start = std::chrono::ceil<std::chrono::minutes>(latest->start);
    const bool both_have_one =
        known.estimate && known.estimate->start != kNever && latest->start != kNever;
    const bool is_close =
        both_have_one && known.estimate->start >= now &&
        std::chrono::abs(latest->start - known.estimate->start) < (latest->start - now) / 10;
    if (!is_close) known.estimate = latest;
  }
  return known.estimate ? "; " + status::describe(*known.estimate, format_time) : "";
}

void PendingStatusController::stir(WorkloadId id, Time now) {
  if (!cache_.workload(id)) {
    timer_queue_.erase(id);
    report_states_.erase(id);
    return;
  }
  Time& stirred = report_states_[id].stirred;
  stirred = std::min(stirred, now);
  timer_queue_.set(id, std::min(now + kRest, stirred + kLongestSilence));
}

std::optional<Write> PendingStatusController::next_write(Time now) {
  for (int reviews = 0;; ++reviews) {
    if (record_) return Write{*std::exchange(record_, std::nullopt)};
    if (std::optional<Write> write = next_pod()) return write;
    const std::optional<WorkloadId> id =
        reviews < kReviewsAtOnce ? timer_queue_.take_due(now) : std::nullopt;
    if (!id) return std::nullopt;
    review(*id, now);
  }
}

void PendingStatusController::review(WorkloadId id, Time now) {
  const cache::WorkloadEntry& entry = *cache_.workload(id);
  const std::optional<engine::Refusal> refusal = engine_.explain(id);
  condition_ = refusal ? std::optional(condition_of(*refusal)) : std::nullopt;
  // A suspension is somebody's own doing, and no failure.
  const bool is_pending = refusal && entry.kueue_workload && !engine_.admission(id);
  if (entry.waiting_pods == 0 && !is_pending &&
      (!condition_ || condition_->reason == "Held" || entry.kueue_workload)) {
    report_states_.erase(id);
    return;
  }

  ReportState& known = report_states_[id];
  known.stirred = kNever;
  if (condition_) condition_->message += estimate_for(id, known, now);
  timer_queue_.set(
      id, now + std::max(kShortestInterval,
                         kIntervalPerPod *
                             std::max<int64_t>(cache_.waiting_pods(),
                                               static_cast<int64_t>(engine_.waiting_workloads()))));
  if (is_pending) {
    dialects::SetWorkloadStatus change{entry.kueue_workload->metadata,
                                       entry.kueue_workload->status};
    change.status.conditions.set(
        {"QuotaReserved", false, quota_reason_of(*refusal), condition_->message, now});
    if (change.status != entry.kueue_workload->status) record_ = std::move(change);
  }
  if (condition_ && std::exchange(known.reason, condition_->reason) != condition_->reason) {
    event_recorder_.warn(entry, "FailedScheduling", condition_->message);
  }
  for (const auto& [pod, record] : entry.pods) {
    if (record->waiting()) pods_.push_back(pod);
  }
}

std::optional<Write> PendingStatusController::next_pod() {
  while (!pods_.empty()) {
    const cache::PodRecord* record = cache_.pod(pods_.front());
    pods_.pop_front();
    // The API server gives a gated pod its own condition, which tools rely on.
    if (!record || !record->waiting() || engine_.is_placed(record->id) ||
        !record->pod.spec.common->gates.empty() || record->pod.spec.common->has_admission_gate) {
      continue;
    }
    std::optional<WaitCondition> condition = condition_;
    if (record->blocker) condition = condition_of({.blocker = *record->blocker});
    if (!condition || condition == *record->pod.condition) continue;
    return Write{dialects::SetWaiting{record->pod.metadata, *condition,
                                      record->pod.condition->reason.empty()}};
  }
  return std::nullopt;
}

}  // namespace muster::controllers
