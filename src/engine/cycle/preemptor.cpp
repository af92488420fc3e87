#include "engine/cycle/preemptor.h"

#include <memory>
#include <utility>
#include <vector>

#include "model/backoff.h"

namespace muster::engine {
namespace {

// How often a workload may be preempted after preempting before it must back off.
constexpr int kFreeReversals = 1;
constexpr ExponentialBackoff kReversalBackoff{std::chrono::minutes(5), std::chrono::minutes(320)};

}  // namespace

void Preemptor::preempt_for(WorkloadInfo& workload, AdmissionPlan& plan, Time now,
                            Decisions& decisions) {
  AcceleratorCount evicted;
  for (const auto& [id, cause] : plan.preemption.victims) {
    WorkloadInfo& victim = *workloads_.find(id);
    if (!victim.has_started()) {
      slots_.withdraw(victim);
    } else if (!victim.is_evicting()) {
      workloads_.count_accelerators(victim, evicted);
      reconciler_.evict(victim, {cause, workload.spec.name}, now, decisions);
    }
    if (std::exchange(victim.preemption_backoff.has_preempted, false)) count_reversal(victim, now);
    reconciler_.reconcile(victim, now, decisions);
    workload.preemption_backoff.has_preempted = true;
  }
  brake_.count_eviction(evicted.thousandths(), now);

  std::vector<PodId>& awaited = plan.preemption.awaited;
  std::erase_if(awaited, [&](PodId pod) { return !workloads_.slot_of(pod); });
  const Time expected_start = now + workloads_.longest_grace_period(awaited);
  workload.preemption = std::make_unique<PendingPreemption>(PendingPreemption{
      plan.charges, std::move(awaited), now, expected_start, expected_start + kStuckPodTimeout});
  preemptors_.insert(workload.id);
  decisions.waiting.push_back(workload.id);
}

// An increment ends with its eviction, so its gang keeps the count for the next increment. The
// count starts again after an increment that has run for a while, since a workload may grow and
// shrink for months.
void Preemptor::count_reversal(WorkloadInfo& workload, Time now) {
  PreemptionBackoff& backoff = workload.preemption_backoff;
  WorkloadInfo* gang = workloads_.find(workload.spec.gang);
  if (gang && workload.started_at < now - kReversalBackoff.initial) backoff = {};
  if (++backoff.reversals > kFreeReversals) {
    backoff.demand_revision = tracker_.demand_revision();
    backoff.until = now + kReversalBackoff.for_retry(backoff.reversals - kFreeReversals - 1);
    backoff.is_active = true;
  }
  if (gang) gang->increment_backoff = CopyOnWrite(backoff);
}

void Preemptor::expire_backoff(WorkloadInfo& workload, Time now) const {
  PreemptionBackoff& backoff = workload.preemption_backoff;
  backoff.is_active &= backoff.demand_revision == tracker_.demand_revision() || now < backoff.until;
}

void Preemptor::check_pending(Time now) {
  std::vector<WorkloadInfo*> overdue;
  for (auto id = preemptors_.begin(); id != preemptors_.end();) {
    WorkloadInfo* workload = workloads_.find(*id);
    if (!workload || !workload->preemption) {
      id = preemptors_.erase(id);
      continue;
    }
    ++id;
    PendingPreemption& preemption = *workload->preemption;
    std::vector<PodId>& awaited = preemption.awaited_pods;
    while (!awaited.empty() && !workloads_.slot_of(awaited.back())) awaited.pop_back();
    if (preemption.victims_gone) continue;
    if (awaited.empty() && quota_tracker_.quotas().fits(preemption.charges, UsageView::Current)) {
      preemption.victims_gone = true;
      preemption.deadline = kNever;
      workloads_.mark_dirty(*workload);
    } else if (preemption.deadline <= now) {
      overdue.push_back(workload);
    }
  }
  for (WorkloadInfo* workload : overdue) {
    for (const PodId pod : workload->preemption->awaited_pods) pods_.mark_stuck(pod);
    slots_.withdraw(*workload);
  }
}

}  // namespace muster::engine
