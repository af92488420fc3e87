#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/allowance.h"
#include "engine/timeline/planner.h"
#include "engine/timeline/vacancies.h"

namespace muster::engine {

// The reservations, in the order in which they were planned: each leaves alone those before it.
// They follow from the waiting work and the ledger, so none is stored.
class Timeline {
 public:
  struct Changes {
    std::vector<WorkloadId> made = {};
    std::vector<WorkloadId> lapsed = {};
    std::vector<WorkloadId> dropped = {};  // for any other reason
    // Guests that must go now, each with the workload that it is in the way of.
    std::vector<std::pair<WorkloadId, WorkloadId>> displaced = {};
    bool eased = false;  // something that was reserved may no longer be
  };

  Timeline(const Scene& scene, Lobby& lobby) : scene_(scene), lobby_(lobby) {}

  std::span<const Reservation> reservations() const { return reservations_; }
  // Null when it has none.
  const Reservation* find(WorkloadId id) const;
  Outlook outlook_for(WorkloadId id, Time now) const;

  // For when what runs, or when it ends, has changed.
  void stir() { stirred_ |= !reservations_.empty(); }
  void notice_refusal(const Work& work, Time not_before);
  void notice_departure(PodId pod);
  void workload_changed(WorkloadId id);
  void node_changed(NodeId node);
  void cluster_changed();
  void queues_changed();

  // Returns whether it had a reservation.
  bool cancel(WorkloadId id);
  void forget(WorkloadId id) { lapses_.forget(id); }
  void add_move(Reservation move);
  // In place of those before, and of any other reservation of the same workloads.
  Changes set_purchases(std::vector<Reservation> purchases);

  bool is_stirred(Time now) const { return stirred_ && allowance_.from(now) <= now; }
  bool is_due(Time now) const { return std::min(wake(now), retry()) <= now; }
  Changes replan(Time now);
  void spend(int64_t steps, Time now) { allowance_.spend(steps, now); }
  // When to plan again; and when to try again what has come to nothing, which may go on for ever.
  Time wake(Time now) const { return allowance_.from(stirred_ ? now : wake_); }
  Time retry() const { return allowance_.from(retry_); }

 private:
  struct Entrant {
    const Work* work;
    const Reservation* last;
  };

  std::vector<Entrant> list_entrants(std::span<const Reservation> standing, Time now);
  Vacancies vacancies(Time now) const;
  bool may_enter(const Line& line);
  bool may_enter(const Ticket& ticket, Time ripe, Time now);
  void plan_in_turn(std::span<const Entrant> entrants, Planner& planner, Time now);
  std::optional<Reservation> plan(const Entrant& entrant, Planner& planner, Time now) const;
  void pass_over(const Work& work);
  void pass_over_hopeless(std::span<const Entrant> entrants, const Vacancies& open,
                          Planner& planner);
  bool outranks(const Work& guest, const Reservation& reservation, Time now) const;
  void displace_guests(Planner& planner, Time now, Changes& changes);
  void let_lapse(Time now, Changes& changes);
  void compare(std::span<const Reservation> before, Changes& changes) const;
  const Reserving& settings() const { return scene_.settings.reserving; }

  const Scene& scene_;
  Lobby& lobby_;
  std::vector<Reservation> reservations_;
  Lapses lapses_{scene_};

  // A line that could get no reservation is not tried again within one epoch.
  uint64_t epoch_ = 1;
  Time epoch_ends_ = {};
  absl::flat_hash_set<WorkloadId> screened_;  // for being hopeless
  uint64_t screened_in_ = 0;

  Allowance allowance_{200'000};
  bool stirred_ = false;
  Time wake_ = kNever;
  Time retry_ = kNever;
};

}  // namespace muster::engine
