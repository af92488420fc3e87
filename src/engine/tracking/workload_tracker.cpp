#include "engine/tracking/workload_tracker.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "model/backoff.h"

namespace muster::engine {
namespace {

constexpr ExponentialBackoff kRefusedBindBackoff{std::chrono::seconds(1), std::chrono::minutes(2)};
// After a restart, a partial gang whose timeout has passed gets this long to be made whole.
constexpr Duration kRepairTimeAfterRestart = std::chrono::seconds(5);

bool holds_for_late_member(const WorkloadInfo& workload) {
  bool holds = false;
  if (workload.holds.empty()) return holds;
  workload.spec.root.for_each_member([&](const Member& member) {
    holds = holds || (member.late && workload.holds.contains(member.rank));
  });
  return holds;
}

// Whether an admission for `before` may not suit `after`, and no write can record it any more.
bool is_other_workload(const Workload& before, const Workload& after) {
  if (!before.queue_binding || !after.queue_binding || after.queue_binding->admission) return false;
  const std::string& uid = before.queue_binding->workload_uid;
  return uid.empty() ? before.root != after.root : uid != after.queue_binding->workload_uid;
}

}  // namespace

void WorkloadTracker::set(WorkloadId id, Workload spec) {
  const auto [workload, added] = workloads_.find_or_add(id);
  // Increments come and go with evictions, so they are no change in what users ask for.
  if (added && !spec.is_increment()) ++demand_revision_;
  if (!added) {
    if (workload.spec == spec) return;
    before_edit(workload, spec);
  }
  if (added || workload.spec.root.size() == 0)
    context_.placer.fragmentation_model().record(spec.root);
  workloads_.set_spec(workload, std::move(spec));
  workload.later_step_refusal = {};
  if (const WorkloadInfo* gang = workloads_.gang_of(workload); gang && added)
    workload.preemption_backoff = *gang->increment_backoff;
  adopt_pods(workload);
  workloads_.mark_dirty(workload);
}

void WorkloadTracker::before_edit(WorkloadInfo& workload, const Workload& next) {
  const Group& root = workload.spec.root;
  if (workload.awaits_admission_record() && is_other_workload(workload.spec, next))
    workload.admission.reset();
  // The pods of an admitted gang, and late pods, are created one by one, and each is an edit. The
  // plan must outlast those.
  const bool awaits_pods =
      workload.admission || (!workload.awaits_victims() && holds_for_late_member(workload));
  if (awaits_pods && root.topology_request == next.root.topology_request) {
    slots_.withdraw_changed(workload, next);
  } else if (!workload.awaits_victims() || root != next.root || next.blocker) {
    slots_.withdraw(workload);
  }
  workload.is_admission_stale = true;
  workload.leave_queue();
  disown_pods(workload);
  reservations_.workload_changed(workload.id);
  runs_.before_edit(workload, next);
}

void WorkloadTracker::remove(WorkloadId id) {
  WorkloadInfo* workload = workloads_.find(id);
  if (!workload) return;
  if (!workload->spec.is_increment()) ++demand_revision_;
  workload->is_dirty = true;  // so that `withdraw` does not list it
  slots_.withdraw(*workload);
  runs_.forget(*workload);
  reconciler_.forget(*workload);
  accounting_.keep_quota_for_replacement(*workload);
  disown_pods(*workload);
  accounting_.release(*workload);
  workloads_.mark_increments_dirty(id);
  // The gang's eviction may wait for this increment, or the gang's quota may count on it.
  if (const WorkloadInfo* gang = workloads_.gang_of(*workload);
      gang && (gang->is_evicting() || gang->is_partial_gang() || gang->has_unreturned_quota))
    workloads_.mark_dirty(gang->id);
  workloads_.erase(*workload);
}

void WorkloadTracker::adopt_pods(const WorkloadInfo& workload) {
  workload.spec.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    // A pod that comes from another workload brings none of that workload's plan along.
    WorkloadId& owner = workloads_.find_or_add_pod(member.pod).workload;
    if (WorkloadInfo* former = owner == WorkloadId::None ? nullptr : workloads_.find(owner))
      slots_.withdraw(*former);
    owner = workload.id;
  });
}

void WorkloadTracker::disown_pods(const WorkloadInfo& workload) {
  workload.spec.root.for_each_member([&](const Member& member) {
    WorkloadStore::PodInfo* pod = workloads_.find_pod(member.pod);
    if (!pod || pod->workload != workload.id) return;
    pod->workload = WorkloadId::None;
    if (pod->slot == kNone) return workloads_.erase_pod(member.pod);
    // The pod is no longer a guest, and no longer has the workload's time limit.
    if (context_.ledger.slot(pod->slot).state != Slot::State::Terminating)
      context_.ledger.set_end(pod->slot, kNever);
  });
}

void WorkloadTracker::release_queues() {
  for (const WorkloadId id : workloads_.sorted_ids()) {
    WorkloadInfo& workload = *workloads_.find(id);
    if (!workload.spec.queue_binding && !workload.quota_usage) continue;
    if (workload.preemption) slots_.withdraw(workload);
    workload.is_admission_stale = true;
    workload.leave_queue();
    accounting_.release(workload);
    workloads_.mark_dirty(workload);
  }
  ++demand_revision_;
  accounting_.replacement_quota().release_due(kNever - Duration(1));
}

void WorkloadTracker::restore_partial_gang(WorkloadId id, Time since, Time now) {
  const Time earliest = now + kRepairTimeAfterRestart - context_.settings.gang_timeout;
  if (WorkloadInfo* workload = workloads_.find(id))
    workload->partial_since = std::min(now, std::max(since, earliest));
}

void WorkloadTracker::back_off_after_refused_bind(WorkloadInfo& workload, std::string message,
                                                  Time now) {
  std::unique_ptr<RequeueBackoff>& backoff = workload.requeue_backoff;
  // The refusals of one gang's binds arrive together, and count once.
  if (backoff && backoff->until > now) return;
  const bool is_repeated = backoff && now - backoff->until < kRefusedBindBackoff.max;
  const Duration pause = kRefusedBindBackoff.after(is_repeated ? backoff->pause : Duration{});
  backoff =
      std::make_unique<RequeueBackoff>(RequeueBackoff{{Blocker::Kind::Refused, std::move(message)},
                                                      pause,
                                                      now + pause,
                                                      pause == kRefusedBindBackoff.max});
}

}  // namespace muster::engine
