#include "engine/reservations/reservations.h"

#include <algorithm>
#include <functional>

#include "engine/reservations/candidates.h"

namespace muster::engine {
namespace {

// After this much work, workloads that have no reservation yet are left to the next pass.
constexpr int64_t kStepsPerPass = 100'000;
// A pass gets this far even on an empty budget.
constexpr int64_t kLeastStepsPerPass = 10'000;
constexpr size_t kMaxScreenedPerPass = 32;
constexpr Duration kLongestEpoch = std::chrono::minutes(10);

bool same_nodes(const Reservation& left, const Reservation& right) {
  return std::ranges::equal(left.slots, right.slots, {}, &ReservedSlot::node, &ReservedSlot::node);
}

bool same_claim(const Reservation& left, const Reservation& right) {
  return left.kind == right.kind && left.charges == right.charges &&
         left.borrows == right.borrows &&
         (left.start == right.start || left.kind == Reservation::Kind::OpenEnded) &&
         same_nodes(left, right);
}

template <typename Reservations>
auto* find_in(Reservations& reservations, WorkloadId id) {
  const auto found = std::ranges::find(reservations, id, &Reservation::id);
  return found == reservations.end() ? nullptr : &*found;
}

}  // namespace

const Reservation* Reservations::find(WorkloadId id) const { return find_in(reservations_, id); }

// All other reservations avoid a moved workload's nodes, so it can avoid all of theirs.
PlanningWindow Reservations::window_for(WorkloadId id, Time now) const {
  const auto own = std::ranges::find_if(reservations_, [&](const Reservation& one) {
    return one.id == id && one.kind != Reservation::Kind::Move;
  });
  return {now, {reservations_.begin(), own}, id};
}

void Reservations::spend(int64_t steps, Time now) {
  rate_limiter_.spend(steps, now);
  budget_.spend(steps, now);
}

Time Reservations::dirty_from(Time now) const {
  if (is_urgent_) return rate_limiter_.next_available(now);
  return is_dirty_ ? rate_limiter_.next_available(budget_.next_available(now)) : kNever;
}

Time Reservations::next_deadline(Time now) const {
  const Time due = std::min(replan_at_, budget_.next_available(eligible_at_));
  return std::min(dirty_from(now), rate_limiter_.next_available(due));
}

ReservationDepth Reservations::depth_in_use(Time now) const {
  ReservationDepth depth(settings(), now);
  for (const Reservation& reservation : reservations_) {
    if (reservation.is_for_waiting()) depth.add(*context_.workloads.find(reservation.id));
  }
  return depth;
}

void Reservations::on_refusal(const WorkloadInfo& workload, Time not_before) {
  if (!workload.awaits_first_placement || find(workload.id)) return;
  const EquivalenceClass& equivalence_class = workload.queue_handle->equivalence_class();
  if (workload.spec.is_increment() || equivalence_class.passed_over_in == epoch_) return;
  const Time eligible_at =
      depth_in_use(not_before).open_at(equivalence_class, workload.queue_handle->position.entry);
  if (eligible_at == kNever) return;
  if (const std::optional<Time> until = expiry_.paused_until(workload.id)) {
    retry_ = std::min(retry_, *until);
  } else {
    eligible_at_ = std::min(eligible_at_, std::max(not_before, eligible_at));
    // Replan at once, so that later workloads do not take the capacity that its previous step has
    // just freed.
    is_urgent_ |= workload.spec.is_under_way;
  }
}

// The capacity of a pod that outlasted a reservation must not go to the next pending workload.
void Reservations::on_pod_gone(PodId pod) {
  if (!expiry_.on_pod_gone(pod)) return;
  ++epoch_;
  is_urgent_ = true;
}

void Reservations::workload_changed(WorkloadId id) {
  Reservation* reservation = find_in(reservations_, id);
  if (!reservation) return;
  reservation->is_valid = false;
  mark_dirty();
}

void Reservations::node_changed(NodeId node) {
  for (Reservation& reservation : reservations_)
    reservation.is_valid &= !reservation.has_node(node);
}

void Reservations::cluster_changed() {
  for (Reservation& reservation : reservations_) reservation.waits_for_nodes = false;
  ++epoch_;
  mark_dirty();
}

void Reservations::queues_changed() {
  for (Reservation& reservation : reservations_) {
    reservation.is_valid = false;
    reservation.charges.clear();
  }
}

bool Reservations::cancel(WorkloadId id) {
  const auto found = std::ranges::find(reservations_, id, &Reservation::id);
  if (found == reservations_.end()) return false;
  free_nodes_of(*found);
  reservations_.erase(found);
  ++epoch_;
  is_dirty_ = true;
  return true;
}

// The reservations behind this one may now have its nodes.
void Reservations::free_nodes_of(const Reservation& reservation) {
  for (const ReservedSlot& reserved : reservation.slots)
    context_.ledger.freed_sooner().insert(reserved.node);
}

void Reservations::add_move(Reservation move) {
  reservations_.insert(reservations_.begin(), std::move(move));
  is_urgent_ = true;
}

Reservations::Changes Reservations::set_scale_ups(std::vector<Reservation> scale_ups) {
  const std::vector<Reservation> before = std::exchange(reservations_, {});
  const auto keep = [&](bool moves) {
    for (const Reservation& one : before) {
      if (moves ? one.kind == Reservation::Kind::Move : one.is_for_waiting() && !find(one.id))
        reservations_.push_back(one);
    }
  };
  keep(true);
  for (Reservation& scale_up : scale_ups) {
    if (!find(scale_up.id)) reservations_.push_back(std::move(scale_up));
  }
  keep(false);
  Changes changes;
  compare(before, changes);
  if (changes.freed_capacity || !changes.made.empty()) cluster_changed();
  return changes;
}

Reservations::Changes Reservations::replan(Time now) {
  if (epoch_ends_ <= now) {
    ++epoch_;
    epoch_ends_ = now + std::min(kLongestEpoch, settings().timeout);
  }
  is_dirty_ = is_urgent_ = false;
  replan_at_ = eligible_at_ = retry_ = kNever;
  context_.quota_tracker.forget_unused_times();

  Changes changes;
  expire(now, changes);
  const std::vector<Reservation> before = reservations_;
  const std::vector<Candidate> candidates = list_candidates(before, now);
  std::erase_if(reservations_, std::mem_fn(&Reservation::is_for_waiting));
  if (!candidates.empty()) {
    // A workload starts as soon as it can, so an earlier reservation matters less than a first one.
    const bool seeks_earlier = budget_.has(kStepsPerPass, now);
    if (!seeks_earlier) retry_ = std::min(retry_, now + kLongestEpoch);
    ReservationPlanner planner(context_, now, seeks_earlier);
    const bool is_whole = plan_in_turn(candidates, before, planner, now);
    displace_guests(planner, now, changes);
    spend(planner.steps(), now);
    // On an empty budget the rest may never get their turn, so they must not keep a simulation
    // going.
    if (!is_whole && budget_.is_empty(now)) {
      retry_ = std::min(retry_, rate_limiter_.next_available(budget_.next_available(now)));
    } else {
      is_dirty_ |= !is_whole;
    }
  }
  context_.ledger.freed_sooner().clear();
  for (Reservation& reservation : reservations_) {
    if (reservation.kind == Reservation::Kind::ScaleUp) continue;
    expiry_.record_progress(reservation, now);
    replan_at_ = std::min(
        replan_at_, reservation.start <= now ? expiry_.expires_at(reservation) : reservation.start);
    if (reservation.kind == Reservation::Kind::Timed && reservation.waits_until > now)
      replan_at_ = std::min(replan_at_, reservation.waits_until);
  }
  compare(before, changes);
  // A pass considers one workload from each class, so another pass may fill more of the depth.
  is_dirty_ |= (!changes.made.empty() || !changes.dropped.empty()) &&
               depth_in_use(now).starved_threshold() == INT64_MIN;
  return changes;
}

// Orders by priority. Within a priority the order is: later steps of workloads that have begun;
// firm reservations that no estimated one precedes, so that none of them is delayed; starved
// workloads, by age; and the other existing reservations, in their order.
std::vector<Reservations::Candidate> Reservations::list_candidates(
    std::span<const Reservation> standing, Time now) {
  std::vector<Candidate> candidates;
  for (const Reservation& reservation : standing) {
    const WorkloadInfo* workload = context_.workloads.find(reservation.id);
    if (reservation.is_for_waiting() && !workload->queue_handle->blocked_by())
      candidates.push_back({workload, &reservation});
  }
  const auto has_reservation = [&](WorkloadId id) { return find(id) != nullptr; };
  const ReservationDepth depth = depth_in_use(now);
  const auto accepts_class = [&](const EquivalenceClass& equivalence_class) {
    return may_reserve(equivalence_class);
  };
  const auto accepts_entry = [&](const EquivalenceClass& equivalence_class,
                                 const QueueEntry& entry) {
    return may_reserve(entry, depth.open_at(equivalence_class, entry), now);
  };
  int64_t steps = 0;
  for (const WorkloadId id : reservation_candidates(
           queue_, {now, depth.starved_threshold(), has_reservation, accepts_class, accepts_entry},
           steps)) {
    candidates.push_back({context_.workloads.find(id), nullptr});
  }
  spend(steps, now);
  absl::flat_hash_set<WorkloadId> firm;
  // The priorities that have a reservation which is not firm.
  absl::flat_hash_set<int32_t> guessing;
  for (const auto& [workload, previous] : candidates) {
    if (previous && !previous->is_firm) guessing.insert(workload->spec.priority);
    if (previous && !guessing.contains(workload->spec.priority)) firm.insert(workload->id);
  }
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const Workload& spec = candidate.workload->spec;
    const bool is_firm = firm.contains(candidate.workload->id);
    const bool is_starved = !is_firm && depth.is_starved(*candidate.workload);
    return std::tuple(-int64_t{spec.priority}, !spec.is_under_way, !is_firm,
                      is_starved ? spec.created : kNever);
  });
  return candidates;
}

bool Reservations::may_reserve(const EquivalenceClass& equivalence_class) {
  if (equivalence_class.passed_over_in == epoch_) retry_ = std::min(retry_, epoch_ends_);
  return equivalence_class.passed_over_in != epoch_ &&
         context_.workloads.find(equivalence_class.head().id)->awaits_first_placement;
}

bool Reservations::may_reserve(const QueueEntry& entry, Time eligible_at, Time now) {
  if (eligible_at > now) {
    eligible_at_ = std::min(eligible_at_, eligible_at);
    return false;
  }
  const Time paused_until = expiry_.paused_until(entry.id).value_or(now);
  if (paused_until <= now) return true;
  retry_ = std::min(retry_, paused_until);
  return false;
}

bool Reservations::plan_in_turn(std::span<const Candidate> candidates,
                                std::span<const Reservation> before, ReservationPlanner& planner,
                                Time now) {
  ReservationDepth depth(settings(), now);
  bool screened = false;
  bool is_whole = true;
  for (; !candidates.empty(); candidates = candidates.subspan(1)) {
    const Candidate& candidate = candidates[0];
    if (!depth.has_room_for(*candidate.workload)) continue;
    if (!candidate.previous &&
        candidate.workload->queue_handle->equivalence_class().passed_over_in == epoch_)
      continue;
    if (must_wait(candidate, planner.steps(), now)) {
      is_whole = false;
      if (!candidate.previous) continue;
      reservations_.emplace_back(*candidate.previous).waits_for_nodes = false;
      depth.add(*candidate.workload);
      continue;
    }
    if (candidate.previous) free_nodes_of_changed({before.data(), candidate.previous});
    if (std::optional<Reservation> reservation = plan(candidate, planner, now)) {
      reservations_.push_back(std::move(*reservation));
      depth.add(*candidate.workload);
      continue;
    }
    pass_over(*candidate.workload);
    // Finding that out meant simulating an empty cluster, which is cheaper to do once for all the
    // rest.
    if (candidates.size() > 1 && !std::exchange(screened, true))
      pass_over_never_fitting(candidates.subspan(1), depth, planner);
  }
  return is_whole;
}

// Whether a pass that has taken these steps leaves the candidate as it is, for a later pass.
bool Reservations::must_wait(const Candidate& candidate, int64_t steps, Time now) const {
  const bool is_spent = steps > kLeastStepsPerPass && !budget_.has(steps, now);
  if (!candidate.previous) return is_spent || steps > kStepsPerPass;
  return is_spent && candidate.previous->is_valid && candidate.previous->start > now;
}

void Reservations::free_nodes_of_changed(std::span<const Reservation> formerly_ahead) {
  for (const Reservation& former : formerly_ahead) {
    const Reservation* now = find(former.id);
    if (!now || !same_claim(former, *now) || now->end < former.end) free_nodes_of(former);
  }
}

void Reservations::pass_over_never_fitting(std::span<const Candidate> candidates,
                                           const ReservationDepth& depth,
                                           ReservationPlanner& planner) {
  std::vector<const WorkloadInfo*> rest;
  std::vector<const WorkloadInfo*> starved;
  // Each workload is screened once per epoch, or a long queue would be screened again in every pass
  // that it takes to get through it.
  if (std::exchange(screened_in_, epoch_) != epoch_) screened_.clear();
  for (const auto& [workload, previous] : candidates) {
    if (rest.size() + starved.size() == kMaxScreenedPerPass) break;
    if (!previous && depth.has_room_for(*workload) && screened_.insert(workload->id).second)
      (depth.is_starved(*workload) ? starved : rest).push_back(workload);
  }
  for (const WorkloadInfo* workload : planner.never_fitting(rest, reservations_))
    pass_over(*workload);
  for (const WorkloadInfo* workload : planner.never_fitting(starved, {})) pass_over(*workload);
}

std::optional<Reservation> Reservations::plan(const Candidate& candidate,
                                              ReservationPlanner& planner, Time now) const {
  const auto [workload, previous] = candidate;
  std::optional<Reservation> reservation =
      planner.on_known_ends(*workload, previous, reservations_);
  if (reservation) reservation->is_firm = !planner.rests_on_guesses(*reservation);
  // After one wrong estimate the reservation becomes open-ended. Otherwise wrong estimates would
  // send it from one set of nodes to the next.
  const bool starts_over =
      reservation && !reservation->is_firm && previous && !previous->slots.empty() &&
      (previous->kind == Reservation::Kind::OpenEnded || previous->start < reservation->start) &&
      !same_nodes(*previous, *reservation);
  if (starts_over || (!reservation && (previous || !expiry_.is_cooling_down(now)))) {
    const PodIdSet& outlasting = expiry_.outlasting(workload->id);
    if (auto open_ended = planner.open_ended(*workload, previous, reservations_, outlasting))
      reservation = std::move(open_ended);
    // A starved workload that does not fit beside the existing reservations reserves the same nodes
    // after them. Otherwise new reservations would keep it out for ever.
    if (!reservation && !reservations_.empty() &&
        ReservationDepth(settings(), now).is_starved(*workload))
      reservation = planner.open_ended(*workload, previous, {}, outlasting);
  }
  if (reservation) reservation->made = std::min(now, expiry_.first_made(workload->id));
  if (reservation && previous) {
    reservation->made = previous->made;
    // A reservation never becomes firm again, or small workloads would gain and lose their turn
    // with each plan.
    reservation->is_firm &= previous->is_firm;
    reservation->min_shortage = previous->min_shortage;
    reservation->progressed_at = previous->progressed_at;
    reservation->drains_until = previous->drains_until;
  }
  return reservation;
}

void Reservations::pass_over(const WorkloadInfo& workload) {
  workload.queue_handle->equivalence_class().passed_over_in = epoch_;
  retry_ = std::min(retry_, epoch_ends_);
}

bool Reservations::outranks(const WorkloadInfo& guest, const Reservation& reservation,
                            Time now) const {
  Charges counted = guest.quota_usage ? guest.quota_usage->charges : Charges{};
  for (Charge& charge : counted) charge.amount = 0;
  return BackfillPolicy(context_, guest.spec, counted, {now}).outranks(reservation);
}

// A guest is evicted one grace period before the start that it blocks. A guest that outranks the
// reservation stays, since it would only take the capacity again.
void Reservations::displace_guests(ReservationPlanner& planner, Time now, Changes& changes) {
  std::vector<WorkloadId> guests(context_.workloads.guests().begin(),
                                 context_.workloads.guests().end());
  for (const Reservation& reservation : reservations_) {
    if (reservation.kind != Reservation::Kind::Timed ||
        !context_.workloads.find(reservation.id)->spec.preempts)
      continue;
    std::vector<WorkloadId> due;
    for (const WorkloadId id : guests) {
      const WorkloadInfo& guest = *context_.workloads.find(id);
      const Time notice = reservation.start - guest.spec.timing.grace_period;
      if (notice <= now && !outranks(guest, reservation, now)) due.push_back(id);
      if (notice > now) replan_at_ = std::min(replan_at_, notice);
    }
    if (due.empty()) continue;
    for (const WorkloadId id : planner.blocking_guests(due, reservation.start, reservations_)) {
      changes.displaced.emplace_back(id, reservation.id);
      std::erase(guests, id);
    }
  }
}

void Reservations::expire(Time now, Changes& changes) {
  std::vector<Reservation> kept;
  for (Reservation& reservation : reservations_) {
    if (!expiry_.check_expiry(reservation, now)) {
      kept.push_back(std::move(reservation));
      continue;
    }
    changes.freed_capacity = true;
    free_nodes_of(reservation);
    if (reservation.kind != Reservation::Kind::Move) changes.expired.push_back(reservation.id);
  }
  reservations_ = std::move(kept);
}

void Reservations::compare(std::span<const Reservation> before, Changes& changes) const {
  for (const Reservation& previous : before) {
    const Reservation* now = find(previous.id);
    if (!now) changes.dropped.push_back(previous.id);
    changes.freed_capacity |= !now || !same_claim(previous, *now);
  }
  for (const Reservation& reservation : reservations_) {
    if (!find_in(before, reservation.id)) changes.made.push_back(reservation.id);
  }
}

}  // namespace muster::engine
