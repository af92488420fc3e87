#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/pending/scheduling_queue.h"
#include "engine/reservations/reservation_depth.h"
#include "engine/reservations/reservation_planner.h"
#include "engine/step_budget.h"
#include "engine/step_rate_limiter.h"
#include "model/settings.h"

namespace muster::engine {

// All reservations, in the order in which they were planned: none delays those before it. They are
// derived from the pending workloads and the ledger, so they are never stored.
class Reservations {
 public:
  struct Changes {
    std::vector<WorkloadId> made = {};
    std::vector<WorkloadId> expired = {};
    std::vector<WorkloadId> dropped = {};  // removed for any other reason
    // The guests that must be evicted now, each with the workload that it blocks.
    std::vector<std::pair<WorkloadId, WorkloadId>> displaced = {};
    bool freed_capacity = false;  // some capacity or quota may no longer be reserved
  };

  Reservations(const SchedulingContext& context, SchedulingQueue& queue)
      : context_(context), queue_(queue) {}

  std::span<const Reservation> all() const { return reservations_; }
  // The workload's reservation, or null.
  const Reservation* find(WorkloadId id) const;
  // The reservations that the workload must respect if it starts now.
  PlanningWindow window_for(WorkloadId id, Time now) const;

  // Call this when the running workloads or their expected ends have changed.
  void mark_dirty() { is_dirty_ |= !reservations_.empty(); }
  // Schedules a pass for when a refused workload will have waited long enough to reserve.
  void on_refusal(const WorkloadInfo& workload, Time not_before);
  void on_pod_gone(PodId pod);
  void workload_changed(WorkloadId id);
  void node_changed(NodeId node);
  void cluster_changed();
  void queues_changed();

  // Removes the workload's reservation, and returns whether it had one.
  bool cancel(WorkloadId id);
  void forget(WorkloadId id) { expiry_.forget(id); }
  void add_move(Reservation move);
  // Replaces all ScaleUp reservations, and any other reservation of the same workloads.
  Changes set_scale_ups(std::vector<Reservation> scale_ups);

  bool is_dirty(Time now) const { return dirty_from(now) <= now; }
  bool is_due(Time now) const { return std::min(next_deadline(now), retry()) <= now; }
  // One pass: expires reservations, plans all again in order, and finds the guests that must go.
  Changes replan(Time now);
  void spend(int64_t steps, Time now);
  // When to plan again, and when to retry workloads that got no reservation. The two are separate
  // because retries may go on for ever.
  Time next_deadline(Time now) const;
  Time retry() const { return rate_limiter_.next_available(budget_.next_available(retry_)); }

 private:
  struct Candidate {
    const WorkloadInfo* workload;
    const Reservation* previous;
  };

  Time dirty_from(Time now) const;
  std::vector<Candidate> list_candidates(std::span<const Reservation> standing, Time now);
  ReservationDepth depth_in_use(Time now) const;
  bool may_reserve(const EquivalenceClass& equivalence_class);
  bool may_reserve(const QueueEntry& entry, Time eligible_at, Time now);
  // Returns whether it got through all candidates.
  bool plan_in_turn(std::span<const Candidate> candidates, std::span<const Reservation> before,
                    ReservationPlanner& planner, Time now);
  bool must_wait(const Candidate& candidate, int64_t steps, Time now) const;
  void free_nodes_of(const Reservation& reservation);
  void free_nodes_of_changed(std::span<const Reservation> formerly_ahead);
  std::optional<Reservation> plan(const Candidate& candidate, ReservationPlanner& planner,
                                  Time now) const;
  void pass_over(const WorkloadInfo& workload);
  void pass_over_never_fitting(std::span<const Candidate> candidates, const ReservationDepth& depth,
                               ReservationPlanner& planner);
  bool outranks(const WorkloadInfo& guest, const Reservation& reservation, Time now) const;
  void displace_guests(ReservationPlanner& planner, Time now, Changes& changes);
  void expire(Time now, Changes& changes);
  void compare(std::span<const Reservation> before, Changes& changes) const;
  const ReservationSettings& settings() const { return context_.settings.reservations; }

  const SchedulingContext& context_;
  SchedulingQueue& queue_;
  std::vector<Reservation> reservations_;
  ReservationExpiry expiry_{context_};

  // An equivalence class that got no reservation is not tried again in the same epoch.
  uint64_t epoch_ = 1;
  Time epoch_ends_ = {};
  // The workloads tested for never fitting, in the epoch `screened_in_`.
  absl::flat_hash_set<WorkloadId> screened_;
  uint64_t screened_in_ = 0;

  // The limiter paces all passes. Those that only make or improve reservations also wait for the
  // budget, and those that keep a promise do not.
  StepRateLimiter rate_limiter_{200'000};
  StepBudget budget_{context_.ledger};
  bool is_dirty_ = false;
  bool is_urgent_ = false;
  Time replan_at_ = kNever;    // when a reservation starts or expires, or a guest must go
  Time eligible_at_ = kNever;  // when another workload may have a reservation
  Time retry_ = kNever;
};

}  // namespace muster::engine
