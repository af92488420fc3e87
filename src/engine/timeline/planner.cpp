#include "engine/timeline/planner.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Probe = absl::FunctionRef<std::optional<Plan>(size_t)>;

// About what a question costs before any node is looked at.
constexpr int64_t kStepsPerQuestion = 20;

// The plan at the lowest index from `first` to `last` that has one, given that all after it do too.
// It looks at `first + stride - 1` first and then in strides that double, since the later a moment
// is, the more it costs to get there.
std::optional<Plan> lowest_with_plan(size_t first, size_t last, size_t stride, Probe probe) {
  std::optional<Plan> best;
  size_t found = 0;
  for (; !best && first <= last; stride *= 2) {
    found = std::min(first + stride - 1, last);
    best = probe(found);
    if (!best) first = found + 1;
  }
  while (best && first < found) {
    const size_t middle = first + (found - first) / 2;
    if (std::optional<Plan> plan = probe(middle)) {
      best = std::move(plan);
      found = middle;
    } else {
      first = middle + 1;
    }
  }
  return best;
}

std::map<SlotId, Berth> guests_in(const Ledger& ledger) {
  std::map<SlotId, Berth> guests;
  for (const auto& [end, id] : ledger.endings()) {
    if (end != kAtWill) break;
    guests[id] = {ledger.slot(id).node, ledger.slot(id).profile};
  }
  return guests;
}

template <typename Endings>
void merge_ends(const Endings& endings, Time now, std::vector<Time>& ends) {
  const auto known = std::ssize(ends);
  for (const auto& [end, what] : endings) {
    if (end > now && (std::ssize(ends) == known || ends.back() != end)) ends.push_back(end);
  }
  std::ranges::inplace_merge(ends, ends.begin() + known);
  ends.erase(std::ranges::unique(ends).begin(), ends.end());
}

}  // namespace

Planner::Planner(const Scene& scene, Time now)
    : scene_(scene),
      now_(now),
      guests_(guests_in(scene.ledger)),
      ends_{now},
      sweep_(scene.ledger, scene.treasury, now) {
  merge_ends(scene.ledger.endings(), now, ends_);
  merge_ends(scene.treasury.endings(), now, ends_);
  steps_ = std::ssize(scene.ledger.endings()) / 16;
}

Verdict Planner::foresee(const Work& work, Ahead ahead, Judge::Quota quota) {
  Verdict verdict = Judge(scene_, work, {sweep_.time(), ahead}).foresee(quota);
  steps_ += kStepsPerQuestion + verdict.steps;
  return verdict;
}

Reservation Planner::reserve(const Work& work, const Plan& plan) const {
  return {.id = work.id,
          .start = plan.start,
          .end = scene_.run_times.end_of(work.spec.timing, plan.start, plan.start),
          .berths = berths_of(plan.preemption.placement),
          .charges = plan.charges,
          .borrows = plan.tenure == Tenure::Borrowed,
          .weight = size_of(work.spec).weight,
          .waits_until = plan.start + kPatience};
}

std::optional<Reservation> Planner::on_known_ends(const Work& work, const Reservation* last,
                                                  Ahead ahead) {
  const bool stands =
      last && last->sound && last->kind == Reservation::Kind::Timed &&
      ((last->start <= now_ && now_ < last->waits_until) || still_holds(work, *last, ahead));
  if (std::optional<Plan> plan = earliest(work, ahead, stands ? last->start : kNever, !last)) {
    spare_guests(work, ahead, *plan);
    return reserve(work, *plan);
  }
  if (!stands) return std::nullopt;
  Reservation same = *last;
  same.start = std::max(now_, last->start);
  same.end = scene_.run_times.end_of(work.spec.timing, same.start, same.start);
  return same;
}

// Room only grows with time, except where the workload would begin to reach into a reservation.
std::optional<Plan> Planner::earliest(const Work& work, Ahead ahead, Time before, bool is_new) {
  const std::vector<Time> times = moments(ahead, before);
  const auto probe = [&](size_t index) {
    sweep_.go_to(times[index]);
    return foresee(work, ahead).plan;
  };
  const auto reached = [&](Time start) {
    const Time end = work.spec.timing.latest_end(start);
    return std::ranges::count_if(ahead,
                                 [&](const Reservation& other) { return other.start < end; });
  };
  for (size_t first = 0; first < times.size();) {
    const size_t end =
        std::ranges::upper_bound(times, reached(times[first]), {}, reached) - times.begin();
    // Most passes change nothing, which one look at the latest moment shows.
    if (std::optional<Plan> plan =
            lowest_with_plan(first, end - 1, is_new ? 1 : end - first, probe)) {
      return plan;
    }
    first = end;
  }
  return std::nullopt;
}

std::vector<Time> Planner::moments(Ahead ahead, Time before) {
  std::vector<Time> times(ends_.begin(), std::ranges::lower_bound(ends_, before));
  for (const Reservation& other : ahead) {
    if (now_ < other.end && other.end < before) {
      times.insert(std::ranges::lower_bound(times, other.end), other.end);
    }
  }
  return times;
}

bool Planner::still_holds(const Work& work, const Reservation& last, Ahead ahead) {
  const Time start = std::max(now_, last.start);
  sweep_.go_to(start);
  const Heeded heeded = overlapping({start, ahead}, work.spec.timing.latest_end(start));
  return scene_.treasury.quotas().fits(last.charges) &&
         !deprived_of_quota(scene_.treasury, heeded, start, last.charges) &&
         has_room(last, heeded, start);
}

bool Planner::has_room(const Reservation& last, const Heeded& heeded, Time start) {
  Ledger& ledger = scene_.ledger;
  const bool is_exclusive = last.has_exclusive_topology();
  const Shield shield(ledger, heeded, start,
                      [&](NodeId node) { return is_exclusive || last.has_node(node); });
  Transaction seated(ledger);
  steps_ += shield.steps() + 2 * std::ssize(last.berths);
  if (meets_rivals(ledger, scene_.placer.label_domains(), last.berths)) return false;
  return std::ranges::all_of(last.berths, [&](const Berth& berth) {
    if (!NodeFit(ledger, *berth.profile->shape).fits(berth.node)) return false;
    seated.add({.node = berth.node, .profile = berth.profile});
    return true;
  });
}

// Nodes that need no eviction are better, if they are free as soon.
void Planner::spare_guests(const Work& work, Ahead ahead, Plan& plan) {
  if (guests_.empty()) return;
  sweep_.go_to(plan.start);
  Transaction staying(scene_.ledger);
  for (const auto& [slot, berth] : guests_)
    staying.add({.node = berth.node, .profile = berth.profile});
  steps_ += std::ssize(guests_);
  if (std::optional<Plan> gentler = foresee(work, ahead).plan) plan = std::move(*gentler);
}

void Planner::go_past_all_ends(Ahead ahead) { sweep_.go_to(moments(ahead, kNever).back()); }

bool Planner::is_guessed(const Slot& slot) const {
  if (slot.ends == kNever || slot.ends == kAtWill || slot.leaving) return false;
  const Work* work = scene_.works.find(scene_.works.owner_of(slot));
  return work && slot.ends < work->spec.timing.latest_end(std::min(work->since, now_));
}

bool Planner::rests_on_guesses(const Reservation& reservation) {
  sweep_.go_to(now_);
  if (const QuotaForest& quotas = scene_.treasury.quotas(); !quotas.fits(reservation.charges)) {
    for (const auto& [end, id] : scene_.ledger.endings()) {
      if (end > reservation.start) break;
      const Slot& slot = scene_.ledger.slot(id);
      const Work* work =
          is_guessed(slot) ? scene_.works.find(scene_.works.owner_of(slot)) : nullptr;
      if (work && work->holding &&
          quotas.root_of(work->holding->charges) == quotas.root_of(reservation.charges))
        return true;
    }
  }
  return std::ranges::any_of(reservation.berths, [&](const Berth& berth) {
    return std::ranges::any_of(scene_.ledger.slots_on(berth.node), [&](SlotId id) {
      const Slot& slot = scene_.ledger.slot(id);
      return slot.ends <= reservation.start && is_guessed(slot);
    });
  });
}

// Those that the workload may evict, once the rest have gone, are no obstacle.
PodSet Planner::list_staying(const Work& work, const PodSet& outlasting) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  const std::optional<Price>& price = work.place->line().price;
  const Charges charges = price ? price->likely_charges(quotas) : Charges{};
  Rights rights(
      scene_,
      {{work.spec, price ? quotas.find(work.spec.enrolment->queue) : kNone}, charges, now_, now_});
  PodSet staying;
  for (const auto& [id, pod] : scene_.works.pods) {
    if (pod.slot == kNone || (!scene_.works.is_service(id) && !outlasting.contains(id))) continue;
    const Work* owner = scene_.works.find(pod.workload);
    if (!owner || !owner->runner || !rights.may_evict(*owner->runner)) staying.insert(id);
  }
  steps_ += std::ssize(scene_.works.pods) / 16;
  return staying;
}

// The nodes must have been cleared already.
std::optional<Plan> Planner::with_quota_returned(const Work& work, Ahead ahead,
                                                 const PodSet& staying) {
  if (staying.empty() || !work.spec.enrolment)
    return foresee(work, ahead, Judge::Quota::Potential).plan;
  std::vector<const Holding*> returned;
  for (const auto& [id, other] : scene_.works.all) {
    bool stays = false;
    other.spec.root.for_each_member(
        [&](const Member& member) { stays |= staying.contains(member.pod); });
    if (other.holding && other.holding->ends == kNever && !stays)
      returned.push_back(other.holding.get());
  }
  steps_ += std::ssize(returned);
  for (const Holding* holding : returned) scene_.treasury.suppose(*holding, -1);
  std::optional<Plan> plan = foresee(work, ahead, Judge::Quota::Unreserved).plan;
  for (const Holding* holding : returned) scene_.treasury.suppose(*holding, 1);
  return plan;
}

// Nodes would stand idle for nothing while it is quota that it waits for, so it then reserves none.
std::optional<Reservation> Planner::open_ended(const Work& work, const Reservation* last,
                                               Ahead ahead, const PodSet& outlasting) {
  Ledger& ledger = scene_.ledger;
  sweep_.go_to(now_);
  const PodSet staying = list_staying(work, outlasting);
  std::vector<Slot> guessed;
  for (const auto& [end, id] : ledger.endings()) {
    const Slot& slot = ledger.slot(id);
    if (slot.node != kNone && is_guessed(slot))
      guessed.push_back({.node = slot.node, .profile = slot.profile, .pod = slot.pod});
  }
  go_past_all_ends(ahead);
  Transaction unended(ledger);
  for (Slot& slot : guessed) unended.add(std::move(slot));
  steps_ += std::ssize(guessed);
  const bool has_quota = foresee(work, ahead).had_quota;
  const bool may_keep = last && last->sound;
  if (!has_quota && may_keep && last->berths.empty()) return *last;

  Evacuation evacuation(ledger, [&](const Slot& slot) { return staying.contains(slot.pod); });
  const auto probe = [&](size_t nodes) {
    evacuation.clear(nodes);
    return foresee(work, ahead).plan;
  };
  std::optional<Plan> plan =
      has_quota ? lowest_with_plan(1, evacuation.nodes(), 1, probe) : std::nullopt;
  if (!plan) {
    evacuation.clear(evacuation.nodes());
    plan = with_quota_returned(work, ahead, staying);
    if (plan) plan->preemption.placement.assignments.clear();
  }
  std::optional<Reservation> reservation;
  if (plan) reservation = reserve(work, *plan);
  if (reservation && may_keep && !last->berths.empty() && last->charges == reservation->charges &&
      !reservation->berths.empty() &&
      evacuation.pods_on(last->berths) < evacuation.pods_on(reservation->berths)) {
    evacuation.clear(evacuation.nodes());
    if (has_room(*last, overlapping({sweep_.time(), ahead}, kNever), sweep_.time()))
      reservation->berths = last->berths;
  }
  steps_ += evacuation.steps();
  if (!reservation) return std::nullopt;
  reservation->kind = Reservation::Kind::OpenEnded;
  reservation->start = now_;
  reservation->end = kNever;
  return reservation;
}

std::vector<const Work*> Planner::hopeless(std::span<const Work* const> works, Ahead ahead) {
  if (works.empty()) return {};
  go_past_all_ends(ahead);
  Evacuation evacuation(scene_.ledger);
  evacuation.clear(evacuation.nodes());
  steps_ += evacuation.steps();
  std::vector<const Work*> found;
  std::ranges::copy_if(works, std::back_inserter(found), [&](const Work* work) {
    return !foresee(*work, ahead, Judge::Quota::Potential).plan;
  });
  return found;
}

// Each is put back in turn, and stays if it fits beside the reservations that have begun by then.
std::vector<WorkloadId> Planner::in_the_way(std::span<const WorkloadId> guests, Time time,
                                            Ahead all) {
  sweep_.go_to(time);
  Ledger& ledger = scene_.ledger;
  QuotaForest& quotas = scene_.treasury.quotas();
  Heeded heeded = overlapping({time, all}, time + Duration(1));
  const auto is_open = [](const Reservation* one) {
    return one->kind == Reservation::Kind::OpenEnded;
  };
  heeded.erase(std::ranges::remove_if(heeded, is_open).begin(), heeded.end());
  const Shield shield(ledger, heeded, time);
  Transaction staying(ledger);
  std::vector<const Charges*> charged;
  std::vector<WorkloadId> displaced;
  for (const WorkloadId id : guests) {
    const Work& guest = *scene_.works.find(id);
    bool stays =
        !guest.holding || !deprived_of_quota(scene_.treasury, heeded, time, guest.holding->charges);
    std::vector<Berth> seated;
    scene_.works.for_each_slot(guest, [&](SlotId slot) {
      if (!guests_.contains(slot)) return;  // it is terminating
      const Berth& berth = guests_.at(slot);
      const bool is_wanted = std::ranges::any_of(
          heeded, [&](const Reservation* one) { return one->has_node(berth.node); });
      stays =
          stays && (!is_wanted || NodeFit(ledger, *berth.profile->shape).copies(berth.node) > 0);
      staying.add({.node = berth.node, .profile = berth.profile});
      seated.push_back(berth);
    });
    steps_ += kStepsPerQuestion + std::ssize(seated);
    if (!stays ||
        (!heeded.empty() && meets_rivals(ledger, scene_.placer.label_domains(), seated))) {
      displaced.push_back(id);
      for (; !seated.empty(); seated.pop_back()) staying.undo_last();
    } else if (guest.holding) {
      quotas.charge(*charged.emplace_back(&guest.holding->charges), Tense::Future, 1);
    }
  }
  for (const Charges* charges : charged) quotas.charge(*charges, Tense::Future, -1);
  return displaced;
}

}  // namespace muster::engine
