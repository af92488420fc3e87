#include "engine/pending/requeuer.h"

#include <algorithm>
#include <utility>

namespace muster::engine {

void Requeuer::on_refusal(const PlanResult& result) {
  may_preempt_at_ = std::min(may_preempt_at_, result.may_evict_at);
  reservation_has_blocked_ |= result.blocked_by_reservation;
}

void Requeuer::on_new_candidate(QueueId queue) {
  has_new_candidates_ = true;
  if (queue != kNone) queue_.end_backoff(queue);
}

void Requeuer::flush() {
  // Capacity that is freed beside a candidate may make that candidate worth preempting.
  if (quota_tracker_.quotas().size() > 0) {
    for (const NodeId node : freed_nodes_) {
      for (const SlotId slot : ledger_.slots_on(node)) {
        const WorkloadInfo* neighbour = workloads_.find(workloads_.owner_of(ledger_.slot(slot)));
        if (neighbour && neighbour->candidate) candidates_.mark_changed(*neighbour->candidate);
      }
    }
  }
  for (const QueueId queue : quota_tracker_.take_changed_queues()) queue_.end_backoff(queue);
  const bool has_freed = std::exchange(has_freed_other_, false) || has_freed_capacity();
  const bool follows_event = std::exchange(has_new_candidates_, false) || has_freed;
  if (follows_event || queue_.needs_requeue()) queue_.requeue_inadmissible(follows_event);
  if (has_freed) queue_.on_freed(freed_nodes_);
  freed_nodes_.clear();
  queue_.activate_on_pod_count_changes();
}

void Requeuer::expire(Time now) {
  if (may_preempt_at_ > now) return;
  may_preempt_at_ = kNever;
  queue_.activate_preemptors();
}

}  // namespace muster::engine
