#include "control/reporter.h"

#include <algorithm>

#include "views/reason.h"

namespace muster::control {
namespace {

using dialects::WaitCondition;
using engine::Estimate;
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
  using enum engine::FlavorMiss::Cause;
  const auto any = [&](engine::FlavorMiss::Cause cause) {
    return std::ranges::count(refusal.flavors, cause, &engine::FlavorMiss::cause) > 0;
  };
  if (refusal.blocker) {
    if (refusal.blocker->kind == Blocker::Kind::Incomplete) return "PendingEvaluation";
    if (refusal.blocker->kind == Blocker::Kind::Dependent) return "WaitingForDependency";
    return refusal.blocker->kind == Blocker::Kind::Held ? "Suspended" : "Misconfigured";
  }
  if (refusal.pods_to_leave) return "WaitingForPreemptedWorkloads";
  if (!refusal.would_delay.empty()) return "WaitingForReservation";
  if (refusal.flavors.empty() || any(QuotaInUse)) return "WaitingForQuota";
  if (any(NoRoom)) return "TopologyPlacementFailed";
  return any(NeverEnough) ? "ExceedsMaxQuota" : "NoMatchingFlavor";
}

// Autoscalers buy nodes for "Unschedulable", so that is said only where they would let it start.
WaitCondition condition_of(const engine::Refusal& refusal) {
  using enum engine::Prospect::Kind;
  const engine::Prospect::Kind prospect = refusal.prospect ? refusal.prospect->kind : NoGroup;
  const char* reason = refusal.breach ? "Incomplete" : quota_reason_of(refusal);
  if (refusal.lacks_room()) reason = prospect == NoQuota ? "WaitingForQuota" : "Unschedulable";
  if (prospect == Booting || prospect == Requested) reason = "WaitingForNodes";
  return {refusal.blocker ? reason_of(*refusal.blocker) : reason, views::describe(refusal)};
}

}  // namespace

void Reporter::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.workloads) stir(id, now);
}

void Reporter::follow(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.waiting) stir(id, now);
  for (const WorkloadId id : decisions.reserved) {
    if (const std::optional<Estimate> estimate = engine_.estimate(id, now);
        estimate && is_reserved(id)) {
      announcer_.inform(*cache_.assembly(id), "Reserved",
                        "has a reservation; " + views::describe(*estimate, format_time));
    }
  }
  for (const WorkloadId id : decisions.lapsed) {
    announcer_.warn(
        *cache_.assembly(id), "ReservationLapsed",
        "lost its reservation, which had gained nothing, and will be given one again later");
  }
}

bool Reporter::is_reserved(WorkloadId id) const {
  return std::ranges::count(engine_.reservations(), id, &engine::Reservation::id) > 0;
}

// An estimate drifts, and each change of the message is a write for every pod.
std::string Reporter::estimate_for(WorkloadId id, Case& known, Time now) {
  if (std::optional<Estimate> latest = engine_.estimate(id, now)) {
    if (latest->start != kNever)
      latest->start = std::chrono::ceil<std::chrono::minutes>(latest->start);
    const bool both_have_one =
        known.estimate && known.estimate->start != kNever && latest->start != kNever;
    const bool is_close =
        both_have_one && known.estimate->start >= now &&
        std::chrono::abs(latest->start - known.estimate->start) < (latest->start - now) / 10;
    if (!is_close) known.estimate = latest;
  }
  return known.estimate ? "; " + views::describe(*known.estimate, format_time) : "";
}

void Reporter::stir(WorkloadId id, Time now) {
  if (!cache_.assembly(id)) {
    agenda_.erase(id);
    cases_.erase(id);
    return;
  }
  Time& stirred = cases_[id].stirred;
  stirred = std::min(stirred, now);
  agenda_.set(id, std::min(now + kRest, stirred + kLongestSilence));
}

std::optional<Write> Reporter::next(Time now) {
  for (int reviews = 0;; ++reviews) {
    if (record_) return Write{*std::exchange(record_, std::nullopt)};
    if (std::optional<Write> write = next_pod()) return write;
    const std::optional<WorkloadId> id =
        reviews < kReviewsAtOnce ? agenda_.take_due(now) : std::nullopt;
    if (!id) return std::nullopt;
    review(*id, now);
  }
}

void Reporter::review(WorkloadId id, Time now) {
  const assembly::Assembly& assembly = *cache_.assembly(id);
  const std::optional<engine::Refusal> refusal = engine_.explain(id);
  condition_ = refusal ? std::optional(condition_of(*refusal)) : std::nullopt;
  // A suspension is somebody's own doing, and no failure.
  const bool is_pending = refusal && assembly.record && !engine_.admission(id);
  if (assembly.waiting_pods == 0 && !is_pending &&
      (!condition_ || condition_->reason == "Held" || assembly.record)) {
    cases_.erase(id);
    return;
  }

  Case& known = cases_[id];
  known.stirred = kNever;
  if (condition_) condition_->message += estimate_for(id, known, now);
  agenda_.set(
      id, now + std::max(kShortestInterval,
                         kIntervalPerPod *
                             std::max<int64_t>(cache_.waiting_pods(),
                                               static_cast<int64_t>(engine_.waiting_workloads()))));
  if (is_pending) {
    SetWorkloadStatus change{assembly.record->metadata, assembly.record->status};
    change.status.conditions.set(
        {"QuotaReserved", false, quota_reason_of(*refusal), condition_->message, now});
    if (change.status != assembly.record->status) record_ = std::move(change);
  }
  if (condition_ && std::exchange(known.reason, condition_->reason) != condition_->reason) {
    announcer_.warn(assembly, "FailedScheduling", condition_->message);
  }
  for (const auto& [pod, record] : assembly.pods) {
    if (record->waiting()) pods_.push_back(pod);
  }
}

std::optional<Write> Reporter::next_pod() {
  while (!pods_.empty()) {
    const assembly::PodRecord* record = cache_.pod(pods_.front());
    pods_.pop_front();
    // The API server gives a gated pod its own condition, which tools rely on.
    if (!record || !record->waiting() || engine_.placed(record->id) ||
        !record->pod.spec.common->gates.empty() || record->pod.spec.common->awaits_release) {
      continue;
    }
    std::optional<WaitCondition> condition = condition_;
    if (record->hindrance) condition = condition_of({.blocker = *record->hindrance});
    if (!condition || condition == *record->pod.condition) continue;
    return Write{
        SetWaiting{record->pod.metadata, *condition, record->pod.condition->reason.empty()}};
  }
  return std::nullopt;
}

}  // namespace muster::control
