#include "engine/timeline/timeline.h"

#include <algorithm>
#include <functional>

#include "engine/timeline/entrants.h"

namespace muster::engine {
namespace {

// Past this, newcomers are left to the next pass.
constexpr int64_t kStepsPerPass = 100'000;
constexpr Duration kLongestEpoch = std::chrono::minutes(10);

bool same_nodes(const Reservation& left, const Reservation& right) {
  return std::ranges::equal(left.berths, right.berths, {}, &Berth::node, &Berth::node);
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

const Reservation* Timeline::find(WorkloadId id) const { return find_in(reservations_, id); }

// A moved workload has a place that all the others have left alone, so it can leave theirs alone.
Outlook Timeline::outlook_for(WorkloadId id, Time now) const {
  const auto own = std::ranges::find_if(reservations_, [&](const Reservation& one) {
    return one.id == id && one.kind != Reservation::Kind::Move;
  });
  return {now, {reservations_.begin(), own}, id};
}

Vacancies Timeline::vacancies(Time now) const {
  Vacancies vacancies(settings(), now);
  for (const Reservation& reservation : reservations_) {
    if (reservation.is_planned_by_timeline()) vacancies.fill(*scene_.works.find(reservation.id));
  }
  return vacancies;
}

void Timeline::notice_refusal(const Work& work, Time not_before) {
  if (!work.is_untouched || find(work.id)) return;
  const Line& line = work.place->line();
  if (work.spec.is_increment() || line.passed_over_in == epoch_) return;
  const Time ripe = vacancies(not_before).open_at(line, work.place->place.ticket);
  if (ripe == kNever) return;
  if (const std::optional<Time> until = lapses_.paused_until(work.id)) {
    retry_ = std::min(retry_, *until);
  } else {
    wake_ = std::min(wake_, std::max(not_before, ripe));
    // The work behind it must not take the room that its last step has just left.
    stirred_ |= work.spec.is_under_way;
  }
}

// The room of a pod that a reservation gave up on must not go to the next in line.
void Timeline::notice_departure(PodId pod) {
  if (!lapses_.note_departure(pod)) return;
  ++epoch_;
  stirred_ = true;
}

void Timeline::workload_changed(WorkloadId id) {
  Reservation* reservation = find_in(reservations_, id);
  if (!reservation) return;
  reservation->sound = false;
  stir();
}

void Timeline::node_changed(NodeId node) {
  for (Reservation& reservation : reservations_) reservation.sound &= !reservation.has_node(node);
}

void Timeline::cluster_changed() {
  ++epoch_;
  stir();
}

void Timeline::queues_changed() {
  for (Reservation& reservation : reservations_) {
    reservation.sound = false;
    reservation.charges.clear();
  }
}

bool Timeline::cancel(WorkloadId id) {
  if (std::erase_if(reservations_, [&](const Reservation& one) { return one.id == id; }) == 0) {
    return false;
  }
  ++epoch_;
  stirred_ = true;
  return true;
}

void Timeline::add_move(Reservation move) {
  reservations_.insert(reservations_.begin(), std::move(move));
  stir();
}

Timeline::Changes Timeline::set_purchases(std::vector<Reservation> purchases) {
  const std::vector<Reservation> before = std::exchange(reservations_, {});
  const auto keep = [&](bool moves) {
    for (const Reservation& one : before) {
      if (moves ? one.kind == Reservation::Kind::Move
                : one.is_planned_by_timeline() && !find(one.id))
        reservations_.push_back(one);
    }
  };
  keep(true);
  for (Reservation& purchase : purchases) {
    if (!find(purchase.id)) reservations_.push_back(std::move(purchase));
  }
  keep(false);
  Changes changes;
  compare(before, changes);
  if (changes.eased || !changes.made.empty()) cluster_changed();
  return changes;
}

Timeline::Changes Timeline::replan(Time now) {
  if (epoch_ends_ <= now) {
    ++epoch_;
    epoch_ends_ = now + std::min(kLongestEpoch, settings().timeout);
  }
  stirred_ = false;
  wake_ = retry_ = kNever;
  scene_.treasury.forget_returns();

  Changes changes;
  let_lapse(now, changes);
  const std::vector<Reservation> before = reservations_;
  const std::vector<Entrant> entrants = list_entrants(before, now);
  std::erase_if(reservations_, std::mem_fn(&Reservation::is_planned_by_timeline));
  if (!entrants.empty()) {
    Planner planner(scene_, now);
    plan_in_turn(entrants, planner, now);
    displace_guests(planner, now, changes);
    allowance_.spend(planner.steps(), now);
  }
  for (Reservation& reservation : reservations_) {
    if (reservation.kind == Reservation::Kind::Purchase) continue;
    lapses_.note_gains(reservation, now);
    wake_ = std::min(wake_,
                     reservation.start <= now ? lapses_.lapses_at(reservation) : reservation.start);
    if (reservation.kind == Reservation::Kind::Timed && reservation.waits_until > now)
      wake_ = std::min(wake_, reservation.waits_until);
  }
  compare(before, changes);
  // Another in a newcomer's line may fill a vacancy too.
  stirred_ |= (!changes.made.empty() || !changes.dropped.empty()) &&
              vacancies(now).starved_bar() == INT64_MIN;
  return changes;
}

// By priority. Among equals comes a later step of work that has begun, then the firm reservations
// that no other precedes, so that none is delayed, then starved work by age, then the other
// reservations that stand, in their order.
std::vector<Timeline::Entrant> Timeline::list_entrants(std::span<const Reservation> standing,
                                                       Time now) {
  std::vector<Entrant> entrants;
  for (const Reservation& reservation : standing) {
    const Work* work = scene_.works.find(reservation.id);
    if (reservation.is_planned_by_timeline() && !Lobby::blocked_by(*work->place))
      entrants.push_back({work, &reservation});
  }
  const auto has_one = [&](WorkloadId id) { return find(id) != nullptr; };
  const Vacancies open = vacancies(now);
  const auto line_may = [&](const Line& line) { return may_enter(line); };
  const auto ticket_may = [&](const Line& line, const Ticket& ticket) {
    return may_enter(ticket, open.open_at(line, ticket), now);
  };
  int64_t steps = 0;
  for (const WorkloadId id :
       list_newcomers(lobby_, {now, open.starved_bar(), has_one, line_may, ticket_may}, steps)) {
    entrants.push_back({scene_.works.find(id), nullptr});
  }
  allowance_.spend(steps / 4, now);
  absl::flat_hash_set<WorkloadId> firm;
  absl::flat_hash_set<int32_t> guessing;  // priorities
  for (const auto& [work, last] : entrants) {
    if (last && !last->is_firm) guessing.insert(work->spec.priority);
    if (last && !guessing.contains(work->spec.priority)) firm.insert(work->id);
  }
  std::ranges::stable_sort(entrants, {}, [&](const Entrant& entrant) {
    const Workload& spec = entrant.work->spec;
    const bool is_firm = firm.contains(entrant.work->id);
    const bool is_starved = !is_firm && open.is_starved(*entrant.work);
    return std::tuple(-int64_t{spec.priority}, !spec.is_under_way, !is_firm,
                      is_starved ? spec.created : kNever);
  });
  return entrants;
}

bool Timeline::may_enter(const Line& line) {
  if (line.passed_over_in == epoch_) retry_ = std::min(retry_, epoch_ends_);
  return line.passed_over_in != epoch_ && scene_.works.find(line.head().id)->is_untouched;
}

bool Timeline::may_enter(const Ticket& ticket, Time ripe, Time now) {
  if (ripe > now) {
    wake_ = std::min(wake_, ripe);
    return false;
  }
  const Time paused_until = lapses_.paused_until(ticket.id).value_or(now);
  if (paused_until <= now) return true;
  retry_ = std::min(retry_, paused_until);
  return false;
}

void Timeline::plan_in_turn(std::span<const Entrant> entrants, Planner& planner, Time now) {
  Vacancies open(settings(), now);
  bool screened = false;
  for (; !entrants.empty(); entrants = entrants.subspan(1)) {
    const Entrant& entrant = entrants[0];
    if (!open.has_room_for(*entrant.work)) continue;
    if (!entrant.last && entrant.work->place->line().passed_over_in == epoch_) continue;
    if (!entrant.last && planner.steps() > kStepsPerPass) {
      stirred_ = true;
      continue;
    }
    if (std::optional<Reservation> reservation = plan(entrant, planner, now)) {
      reservations_.push_back(std::move(*reservation));
      open.fill(*entrant.work);
      continue;
    }
    pass_over(*entrant.work);
    // Finding that out meant emptying the cluster, which is better done once for all the rest.
    if (entrants.size() > 1 && !std::exchange(screened, true))
      pass_over_hopeless(entrants.subspan(1), open, planner);
  }
}

void Timeline::pass_over_hopeless(std::span<const Entrant> entrants, const Vacancies& open,
                                  Planner& planner) {
  std::vector<const Work*> rest;
  std::vector<const Work*> starved;
  // Or a long line would be screened again in each of the passes that it takes to get through it.
  if (std::exchange(screened_in_, epoch_) != epoch_) screened_.clear();
  for (const auto& [work, last] : entrants) {
    if (!last && open.has_room_for(*work) && screened_.insert(work->id).second)
      (open.is_starved(*work) ? starved : rest).push_back(work);
  }
  for (const Work* work : planner.hopeless(rest, reservations_)) pass_over(*work);
  for (const Work* work : planner.hopeless(starved, {})) pass_over(*work);
}

std::optional<Reservation> Timeline::plan(const Entrant& entrant, Planner& planner,
                                          Time now) const {
  const auto [work, last] = entrant;
  std::optional<Reservation> reservation = planner.on_known_ends(*work, last, reservations_);
  if (reservation) reservation->is_firm = !planner.rests_on_guesses(*reservation);
  // Run times that were guessed wrong once would send it from one set of nodes to the next.
  const bool starts_over =
      reservation && !reservation->is_firm && last && !last->berths.empty() &&
      (last->kind == Reservation::Kind::OpenEnded || last->start < reservation->start) &&
      !same_nodes(*last, *reservation);
  if (starts_over || (!reservation && (last || !lapses_.is_resting(now)))) {
    const PodSet& outlasting = lapses_.outlasting(work->id);
    if (auto open = planner.open_ended(*work, last, reservations_, outlasting))
      reservation = std::move(open);
    // What has no room beside those that stand lines up behind them, or they would follow each
    // other for ever.
    if (!reservation && !reservations_.empty() && Vacancies(settings(), now).is_starved(*work))
      reservation = planner.open_ended(*work, last, {}, outlasting);
  }
  if (reservation) reservation->made = std::min(now, lapses_.first_made(work->id));
  if (reservation && last) {
    reservation->made = last->made;
    // Or small work would gain and lose its turn with each plan.
    reservation->is_firm &= last->is_firm;
    reservation->least_lack = last->least_lack;
    reservation->gained_at = last->gained_at;
    reservation->drains_until = last->drains_until;
  }
  return reservation;
}

void Timeline::pass_over(const Work& work) {
  work.place->line().passed_over_in = epoch_;
  retry_ = std::min(retry_, epoch_ends_);
}

bool Timeline::outranks(const Work& guest, const Reservation& reservation, Time now) const {
  Charges counted = guest.holding ? guest.holding->charges : Charges{};
  for (Charge& charge : counted) charge.amount = 0;
  return Courtesy(scene_, guest.spec, counted, {now}).outranks(reservation);
}

// A guest is told to go one grace period before the start that it is in the way of. One that
// outranks the reservation stays, since it would only take its room again.
void Timeline::displace_guests(Planner& planner, Time now, Changes& changes) {
  std::vector<WorkloadId> guests(scene_.works.guests.begin(), scene_.works.guests.end());
  for (const Reservation& reservation : reservations_) {
    if (reservation.kind != Reservation::Kind::Timed ||
        !scene_.works.find(reservation.id)->spec.preempts)
      continue;
    std::vector<WorkloadId> due;
    for (const WorkloadId id : guests) {
      const Work& guest = *scene_.works.find(id);
      const Time notice = reservation.start - guest.spec.timing.grace_period;
      if (notice <= now && !outranks(guest, reservation, now)) due.push_back(id);
      if (notice > now) wake_ = std::min(wake_, notice);
    }
    if (due.empty()) continue;
    for (const WorkloadId id : planner.in_the_way(due, reservation.start, reservations_)) {
      changes.displaced.emplace_back(id, reservation.id);
      std::erase(guests, id);
    }
  }
}

void Timeline::let_lapse(Time now, Changes& changes) {
  std::vector<Reservation> kept;
  for (Reservation& reservation : reservations_) {
    if (!lapses_.review(reservation, now)) {
      kept.push_back(std::move(reservation));
      continue;
    }
    changes.eased = true;
    if (reservation.kind != Reservation::Kind::Move) changes.lapsed.push_back(reservation.id);
  }
  reservations_ = std::move(kept);
}

void Timeline::compare(std::span<const Reservation> before, Changes& changes) const {
  for (const Reservation& last : before) {
    const Reservation* now = find(last.id);
    if (!now) changes.dropped.push_back(last.id);
    changes.eased |= !now || !same_claim(last, *now);
  }
  for (const Reservation& reservation : reservations_) {
    if (!find_in(before, reservation.id)) changes.made.push_back(reservation.id);
  }
}

}  // namespace muster::engine
