#include "engine/tracking/run_tracker.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace muster::engine {
namespace {

// When backfilled work outruns the time limit that it was let in on.
Time backfill_limit_end(const WorkloadInfo& workload, Time now) {
  const std::optional<Duration>& limit = workload.spec.timing.limit;
  const bool is_limited = workload.start_kind == StartKind::Backfilled && limit;
  return is_limited ? std::min(workload.started_at, now) + *limit : kNever;
}

// Backfilled work is a guest if it has agreed to that, or has outrun its limit.
bool runs_as_guest(const WorkloadInfo& workload, Time now) {
  return workload.start_kind == StartKind::Backfilled && workload.spec.evictable &&
         (workload.spec.timing.backfills || backfill_limit_end(workload, now) <= now);
}

}  // namespace

void RunTracker::set_run_times(const std::string& runtime_key, std::vector<Duration> latest) {
  for (const WorkloadId id : run_times_.record(runtime_key, std::move(latest)))
    workloads_.mark_dirty(id);
}

void RunTracker::sync_start(WorkloadInfo& workload, const MemberCounts& counts, Time now) {
  const Workload& spec = workload.spec;
  const bool runs =
      workload.admission || (!spec.queue_binding && counts.started + counts.planned > 0);
  const bool had_started = workload.has_started();
  if (const std::string& key = spec.timing.runtime_key; runs != had_started && !key.empty())
    runs ? run_times_.watch(key, workload.id) : run_times_.unwatch(key, workload.id);
  if (!runs && !workload.awaits_victims()) workload.start_kind = StartKind::Immediate;
  workload.started_at = runs ? std::min(workload.started_at, now) : kNever;
  // After a restart, only the pods tell when and how the workload started.
  if (runs && !had_started && counts.started > 0) {
    workload.started_at = std::min(workload.started_at, workloads_.first_pod_start(workload));
    spec.root.for_each_member([&](const Member& member) {
      const WorkloadStore::PodInfo* pod = workloads_.find_pod(member.pod);
      if (pod && pod->backfilled) workload.start_kind = StartKind::Backfilled;
    });
  }
  if (workload.admission) workload.started_at = workload.admission->since;
}

Time RunTracker::expected_end(const WorkloadInfo& workload, Time now) const {
  const Timing& timing = workload.spec.timing;
  switch (workload.phase()) {
    case WorkloadPhase::Blocked:
    case WorkloadPhase::Pending:
      return kNever;
    case WorkloadPhase::Evicting: {
      // Pods go a moment after their grace period, which may be zero.
      const Time gone = workload.eviction->decided + timing.grace_period;
      if (gone > now) return gone;
      return gone + kStuckPodTimeout > now ? gone + kStuckPodTimeout : kNever;
    }
    case WorkloadPhase::Admitted:
    case WorkloadPhase::Running:
      if (runs_as_guest(workload, now)) return kEndsOnDemand;
      break;
    case WorkloadPhase::Preempting:
    case WorkloadPhase::Repairing:
      break;
  }
  return run_times_.end_of(timing, std::min(workload.started_at, now), now);
}

void RunTracker::sync_end(WorkloadInfo& workload, Time now) {
  const Time end = expected_end(workload, now);
  if (end == kNever && workload.expected_end == kNever) return;
  const Time before = std::exchange(workload.expected_end, end);
  if (before != end && workload.started_at < now) reservations_.mark_dirty();
  workloads_.for_each_slot(workload, [&](SlotId slot) {
    if (ledger_.slot(slot).state != Slot::State::Terminating) ledger_.set_end(slot, end);
  });
  const bool is_guest = end == kEndsOnDemand;
  const bool is_limit =
      workload.has_started() && end >= workload.spec.timing.latest_end(workload.started_at);
  workloads_.set_end_guessed(workload.id, end != kNever && !is_limit);
  const bool may_become_guest = !workload.is_evicting() && workload.spec.evictable;
  const Time becomes_guest = may_become_guest ? backfill_limit_end(workload, now) : kNever;
  overruns_.set(workload.id, is_guest ? kNever : std::min(end, becomes_guest));
  if (is_guest || before == kEndsOnDemand) workloads_.set_guest(workload.id, is_guest);
}

void RunTracker::before_edit(const WorkloadInfo& workload, const Workload& next) {
  const std::string& key = workload.spec.timing.runtime_key;
  if (workload.has_started() && key != next.timing.runtime_key)
    run_times_.unwatch(key, workload.id);
}

void RunTracker::forget(const WorkloadInfo& workload) {
  if (workload.has_started()) run_times_.unwatch(workload.spec.timing.runtime_key, workload.id);
  overruns_.erase(workload.id);
}

void RunTracker::expire(Time now) {
  while (const std::optional<WorkloadId> id = overruns_.take_due(now)) workloads_.mark_dirty(*id);
}

}  // namespace muster::engine
