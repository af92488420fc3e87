#include "engine/reservations/reservation_planner.h"

#include <algorithm>
#include <ranges>

#include "engine/ledger/transaction.h"
#include "engine/reservations/earlier_start.h"
#include "engine/reservations/empty_nodes_view.h"

namespace muster::engine {
namespace {

using Probe = absl::FunctionRef<std::optional<AdmissionPlan>(size_t)>;

// Roughly what one call of the AdmissionPlanner costs before it examines any node.
constexpr int64_t kStepsPerPlan = 20;

// Returns the plan at the lowest index in [first, last] that has one, assuming that all later
// indexes do too. This is a galloping search from `first + stride - 1`, since a later time costs
// more to simulate.
std::optional<AdmissionPlan> lowest_with_plan(size_t first, size_t previous, size_t stride,
                                              Probe probe) {
  std::optional<AdmissionPlan> best;
  size_t found = 0;
  for (; !best && first <= previous; stride *= 2) {
    found = std::min(first + stride - 1, previous);
    best = probe(found);
    if (!best) first = found + 1;
  }
  while (best && first < found) {
    const size_t middle = first + (found - first) / 2;
    if (std::optional<AdmissionPlan> plan = probe(middle)) {
      best = std::move(plan);
      found = middle;
    } else {
      first = middle + 1;
    }
  }
  return best;
}

std::map<SlotId, ReservedSlot> guests_in(const Ledger& ledger) {
  std::map<SlotId, ReservedSlot> guests;
  for (const auto& [end, id] : ledger.endings()) {
    if (end != kEndsOnDemand) break;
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

// Free capacity only grows with time, except where a run would begin to overlap another
// reservation. This splits the start times at those points.
std::vector<std::span<const Time>> stretches(std::span<const Time> times, const Timing& timing,
                                             ReservationPlanner::Ahead ahead) {
  const auto reached = [&](Time start) {
    const Time end = timing.latest_end(start);
    return std::ranges::count_if(ahead,
                                 [&](const Reservation& other) { return other.start < end; });
  };
  std::vector<std::span<const Time>> parts;
  for (; !times.empty(); times = times.subspan(parts.back().size()))
    parts.emplace_back(times.begin(),
                       std::ranges::upper_bound(times, reached(times[0]), {}, reached));
  return parts;
}

}  // namespace

ReservationPlanner::ReservationPlanner(const SchedulingContext& context, Time now,
                                       bool seeks_earlier)
    : context_(context),
      now_(now),
      seeks_earlier_(seeks_earlier),
      guests_(guests_in(context.ledger)),
      future_(context.ledger, context.quota_tracker, now) {}

PlanResult ReservationPlanner::plan_at(const WorkloadInfo& workload, Ahead ahead, QuotaMode quota) {
  PlanResult result = AdmissionPlanner(context_, workload, {future_.time(), ahead}).plan_at(quota);
  steps_ += kStepsPerPlan + result.steps;
  return result;
}

Reservation ReservationPlanner::reserve(const WorkloadInfo& workload,
                                        const AdmissionPlan& plan) const {
  return {.id = workload.id,
          .start = plan.start,
          .end = context_.run_times.end_of(workload.spec.timing, plan.start, plan.start),
          .slots = reserved_slots_of(plan.preemption.placement),
          .charges = plan.charges,
          .borrows = plan.ownership == QuotaOwnership::Borrowed,
          .weight = size_of(workload.spec).weight,
          .waits_until = plan.start + kStuckPodTimeout};
}

std::optional<Reservation> ReservationPlanner::on_known_ends(const WorkloadInfo& workload,
                                                             const Reservation* previous,
                                                             Ahead ahead) {
  const bool stands = previous && previous->is_valid &&
                      previous->kind == Reservation::Kind::Timed &&
                      ((previous->start <= now_ && now_ < previous->waits_until) ||
                       still_holds(workload, *previous, ahead));
  std::optional<Reservation> reservation;
  if (stands) {
    reservation = *previous;
    reservation->start = std::max(now_, previous->start);
    reservation->end =
        context_.run_times.end_of(workload.spec.timing, reservation->start, reservation->start);
    if (!may_start_earlier(workload, *reservation, ahead)) return reservation;
  }
  if (std::optional<AdmissionPlan> plan =
          earliest(workload, ahead, stands ? previous->start : kNever, !previous)) {
    spare_guests(workload, ahead, *plan);
    reservation = reserve(workload, *plan);
  }
  if (reservation)
    reservation->waits_for_nodes = !has_nodes_before(workload, ahead, reservation->start);
  return reservation;
}

bool ReservationPlanner::may_start_earlier(const WorkloadInfo& workload, Reservation& reservation,
                                           Ahead ahead) {
  if (reservation.start == now_) return false;
  future_.go_to(now_);
  EarlierStart earlier(context_, workload, reservation, ahead, now_);
  reservation.waits_for_nodes =
      reservation.waits_for_nodes && !earlier.may_use_any(context_.ledger.freed_sooner());
  steps_ += earlier.steps();
  return seeks_earlier_ && !reservation.waits_for_nodes && earlier.may_have_quota();
}

std::optional<AdmissionPlan> ReservationPlanner::earliest(const WorkloadInfo& workload, Ahead ahead,
                                                          Time before, bool is_new) {
  const std::vector<Time> times = moments(ahead, before);
  for (const std::span<const Time> stretch : stretches(times, workload.spec.timing, ahead)) {
    const auto probe = [&](size_t index) {
      future_.go_to(stretch[index]);
      return plan_at(workload, ahead).plan;
    };
    // Most passes change nothing, which one probe of the latest time shows.
    if (std::optional<AdmissionPlan> plan =
            lowest_with_plan(0, stretch.size() - 1, is_new ? 1 : stretch.size(), probe))
      return plan;
  }
  return std::nullopt;
}

bool ReservationPlanner::has_nodes_before(const WorkloadInfo& workload, Ahead ahead, Time before) {
  const std::vector<Time> times = moments(ahead, before);
  const auto has_nodes = [&](std::span<const Time> stretch) {
    future_.go_to(stretch.back());
    return plan_at(workload, ahead, QuotaMode::Potential).plan.has_value();
  };
  const auto parts = stretches(times, workload.spec.timing, ahead);
  return workload.spec.queue_binding && std::ranges::any_of(parts | std::views::reverse, has_nodes);
}

std::vector<Time> ReservationPlanner::moments(Ahead ahead, Time before) {
  if (ends_.empty()) {
    ends_ = {now_};
    merge_ends(context_.ledger.endings(), now_, ends_);
    merge_ends(context_.quota_tracker.endings(), now_, ends_);
    steps_ += std::ssize(context_.ledger.endings()) / 16;
  }
  std::vector<Time> times(ends_.begin(), std::ranges::lower_bound(ends_, before));
  for (const Reservation& other : ahead) {
    if (now_ < other.end && other.end < before) {
      times.insert(std::ranges::lower_bound(times, other.end), other.end);
    }
  }
  return times;
}

// Only the reserved nodes are played forward, unless pods on other nodes can be in the way.
bool ReservationPlanner::still_holds(const WorkloadInfo& workload, const Reservation& previous,
                                     Ahead ahead) {
  const Time start = std::max(now_, previous.start);
  future_.go_to(previous.has_exclusive_topology() ? start : now_);
  Transaction ended(context_.ledger);
  for (const ReservedSlot& reserved : previous.slots)
    release_ending(context_.ledger, reserved.node, now_, start, ended);
  const ProtectedReservations reservations =
      overlapping({start, ahead}, workload.spec.timing.latest_end(start));
  QuotaTracker& tracker = context_.quota_tracker;
  return tracker.will_fit(previous.charges, start, UsageView::AfterPreemption) &&
         tracker.will_fit(previous.charges, start, UsageView::Current) &&
         !deprived_of_quota(tracker, reservations, start, previous.charges) &&
         has_room(previous, reservations, start);
}

bool ReservationPlanner::has_room(const Reservation& previous,
                                  const ProtectedReservations& reservations, Time start) {
  Ledger& ledger = context_.ledger;
  const bool is_exclusive = previous.has_exclusive_topology();
  const ReservationMask mask(ledger, reservations, start,
                             [&](NodeId node) { return is_exclusive || previous.has_node(node); });
  Transaction placed(ledger);
  steps_ += mask.steps() + 2 * std::ssize(previous.slots);
  if (has_exclusive_conflict(ledger, context_.placer.label_domains(), previous.slots)) return false;
  return std::ranges::all_of(previous.slots, [&](const ReservedSlot& reserved) {
    if (!NodeFit(ledger, *reserved.profile->shape).fits(reserved.node)) return false;
    placed.add({.node = reserved.node, .profile = reserved.profile});
    return true;
  });
}

// Nodes that need no guest evicted are better, if they are free just as soon.
void ReservationPlanner::spare_guests(const WorkloadInfo& workload, Ahead ahead,
                                      AdmissionPlan& plan) {
  if (guests_.empty()) return;
  future_.go_to(plan.start);
  Transaction staying(context_.ledger);
  for (const auto& [slot, reserved] : guests_)
    staying.add({.node = reserved.node, .profile = reserved.profile});
  steps_ += std::ssize(guests_);
  if (std::optional<AdmissionPlan> without_evictions = plan_at(workload, ahead).plan)
    plan = std::move(*without_evictions);
}

void ReservationPlanner::go_past_all_ends(Ahead ahead) {
  future_.go_to(moments(ahead, kNever).back());
}

bool ReservationPlanner::is_guessed(const Slot& slot) const {
  if (slot.ends == kNever || slot.ends == kEndsOnDemand || slot.leaving) return false;
  const WorkloadInfo* workload = context_.workloads.find(context_.workloads.owner_of(slot));
  return workload &&
         slot.ends < workload->spec.timing.latest_end(std::min(workload->started_at, now_));
}

bool ReservationPlanner::rests_on_guesses(const Reservation& reservation) {
  future_.go_to(now_);
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const auto is_awaited = [&](SlotId id) {
    const Slot& slot = context_.ledger.slot(id);
    return slot.ends <= reservation.start && is_guessed(slot);
  };
  const auto returns_quota = [&](WorkloadId id) {
    const WorkloadInfo& workload = *context_.workloads.find(id);
    if (!workload.quota_usage ||
        quotas.root_of(workload.quota_usage->charges) != quotas.root_of(reservation.charges))
      return false;
    bool returns = false;
    context_.workloads.for_each_slot(workload, [&](SlotId slot) { returns |= is_awaited(slot); });
    return returns;
  };
  if (!quotas.fits(reservation.charges) &&
      std::ranges::any_of(context_.workloads.with_guessed_ends(), returns_quota))
    return true;
  return std::ranges::any_of(reservation.slots, [&](const ReservedSlot& reserved) {
    return std::ranges::any_of(context_.ledger.slots_on(reserved.node), is_awaited);
  });
}

// The pods that are not expected to end. Pods that the workload could evict are left out, since
// they are no obstacle.
PodIdSet ReservationPlanner::list_staying(const WorkloadInfo& workload,
                                          const PodIdSet& outlasting) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const std::optional<FlavorOptions>& flavor_options =
      workload.queue_handle->equivalence_class().flavor_options;
  const Charges charges = flavor_options ? flavor_options->likely_charges(quotas) : Charges{};
  PreemptionRules rules(
      context_,
      {{workload.spec, flavor_options ? quotas.find(workload.spec.queue_binding->queue) : kNone},
       charges,
       now_,
       now_});
  PodIdSet staying;
  for (const auto& [id, pod] : context_.workloads.pods()) {
    if (pod.slot == kNone || (!context_.workloads.is_service(id) && !outlasting.contains(id)))
      continue;
    const WorkloadInfo* owner = context_.workloads.find(pod.workload);
    if (!owner || !owner->candidate || !rules.may_evict(*owner->candidate)) staying.insert(id);
  }
  steps_ += std::ssize(context_.workloads.pods()) / 16;
  return staying;
}

// Plans as if all workloads without a known end had returned their quota, except those with
// `staying` pods. The nodes must have been emptied already.
std::optional<AdmissionPlan> ReservationPlanner::with_quota_returned(const WorkloadInfo& workload,
                                                                     Ahead ahead,
                                                                     const PodIdSet& staying) {
  if (staying.empty() || !workload.spec.queue_binding)
    return plan_at(workload, ahead, QuotaMode::Potential).plan;
  std::vector<const QuotaUsage*> returned;
  for (const auto& [id, other] : context_.workloads.all()) {
    bool stays = false;
    other.spec.root.for_each_member(
        [&](const Member& member) { stays |= staying.contains(member.pod); });
    if (other.quota_usage && other.quota_usage->ends == kNever && !stays)
      returned.push_back(other.quota_usage.get());
  }
  steps_ += std::ssize(returned);
  for (const QuotaUsage* usage : returned) context_.quota_tracker.simulate(*usage, -1);
  std::optional<AdmissionPlan> plan = plan_at(workload, ahead, QuotaMode::Unreserved).plan;
  for (const QuotaUsage* usage : returned) context_.quota_tracker.simulate(*usage, 1);
  return plan;
}

// A workload that waits for quota reserves no nodes, which would stay idle for nothing.
std::optional<Reservation> ReservationPlanner::open_ended(const WorkloadInfo& workload,
                                                          const Reservation* previous, Ahead ahead,
                                                          const PodIdSet& outlasting) {
  Ledger& ledger = context_.ledger;
  future_.go_to(now_);
  const PodIdSet staying = list_staying(workload, outlasting);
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
  const bool has_quota = plan_at(workload, ahead).had_quota;
  const bool may_keep = previous && previous->is_valid;
  if (!has_quota && may_keep && previous->slots.empty()) return *previous;

  EmptyNodesView empty_nodes(ledger, [&](const Slot& slot) { return staying.contains(slot.pod); });
  const auto probe = [&](size_t nodes) {
    empty_nodes.clear(nodes);
    return plan_at(workload, ahead).plan;
  };
  std::optional<AdmissionPlan> plan =
      has_quota ? lowest_with_plan(1, empty_nodes.nodes(), 1, probe) : std::nullopt;
  if (!plan) {
    empty_nodes.clear(empty_nodes.nodes());
    plan = with_quota_returned(workload, ahead, staying);
    if (plan) plan->preemption.placement.assignments.clear();
  }
  std::optional<Reservation> reservation;
  if (plan) reservation = reserve(workload, *plan);
  if (reservation && may_keep && !previous->slots.empty() &&
      previous->charges == reservation->charges && !reservation->slots.empty() &&
      empty_nodes.pods_on(previous->slots) < empty_nodes.pods_on(reservation->slots)) {
    empty_nodes.clear(empty_nodes.nodes());
    if (has_room(*previous, overlapping({future_.time(), ahead}, kNever), future_.time()))
      reservation->slots = previous->slots;
  }
  steps_ += empty_nodes.steps();
  if (!reservation) return std::nullopt;
  reservation->kind = Reservation::Kind::OpenEnded;
  reservation->start = now_;
  reservation->end = kNever;
  return reservation;
}

std::vector<const WorkloadInfo*> ReservationPlanner::never_fitting(
    std::span<const WorkloadInfo* const> workloads, Ahead ahead) {
  if (workloads.empty()) return {};
  go_past_all_ends(ahead);
  EmptyNodesView empty_nodes(context_.ledger);
  empty_nodes.clear(empty_nodes.nodes());
  steps_ += empty_nodes.steps();
  std::vector<const WorkloadInfo*> found;
  std::ranges::copy_if(workloads, std::back_inserter(found), [&](const WorkloadInfo* workload) {
    return !plan_at(*workload, ahead, QuotaMode::Potential).plan;
  });
  return found;
}

// Puts each guest back in turn. A guest stays if it fits beside the reservations that have begun by
// `time`.
std::vector<WorkloadId> ReservationPlanner::blocking_guests(std::span<const WorkloadId> guests,
                                                            Time time, Ahead all) {
  future_.go_to(time);
  Ledger& ledger = context_.ledger;
  QuotaForest& quotas = context_.quota_tracker.quotas();
  ProtectedReservations reservations = overlapping({time, all}, time + Duration(1));
  const auto is_open = [](const Reservation* one) {
    return one->kind == Reservation::Kind::OpenEnded;
  };
  reservations.erase(std::ranges::remove_if(reservations, is_open).begin(), reservations.end());
  const ReservationMask mask(ledger, reservations, time);
  Transaction staying(ledger);
  std::vector<const Charges*> charged;
  std::vector<WorkloadId> displaced;
  for (const WorkloadId id : guests) {
    const WorkloadInfo& guest = *context_.workloads.find(id);
    bool stays = !guest.quota_usage || !deprived_of_quota(context_.quota_tracker, reservations,
                                                          time, guest.quota_usage->charges);
    std::vector<ReservedSlot> placed;
    context_.workloads.for_each_slot(guest, [&](SlotId slot) {
      if (!guests_.contains(slot)) return;  // the pod is terminating
      const ReservedSlot& reserved = guests_.at(slot);
      const bool is_wanted = std::ranges::any_of(
          reservations, [&](const Reservation* one) { return one->has_node(reserved.node); });
      stays = stays &&
              (!is_wanted || NodeFit(ledger, *reserved.profile->shape).copies(reserved.node) > 0);
      staying.add({.node = reserved.node, .profile = reserved.profile});
      placed.push_back(reserved);
    });
    steps_ += kStepsPerPlan + std::ssize(placed);
    if (!stays || (!reservations.empty() &&
                   has_exclusive_conflict(ledger, context_.placer.label_domains(), placed))) {
      displaced.push_back(id);
      for (; !placed.empty(); placed.pop_back()) staying.undo_last();
    } else if (guest.quota_usage) {
      quotas.charge(*charged.emplace_back(&guest.quota_usage->charges), UsageView::AfterPreemption,
                    1);
    }
  }
  for (const Charges* charges : charged) quotas.charge(*charges, UsageView::AfterPreemption, -1);
  return displaced;
}

}  // namespace muster::engine
