#include "engine/reservations/reservation_mask.h"

#include <algorithm>

#include "engine/reservations/future_view.h"

namespace muster::engine {
namespace {

// A slot that is still there after its end has overrun, and nobody knows when it will go. A guest
// does not count as ending either, since it might be too late to give it notice.
bool ends_between(const Slot& slot, Time start, Time time) {
  return start < slot.ends && slot.ends <= time;
}

bool repels(const PodShape& shape) {
  return !shape.exclusive_resources.empty() || !shape.inter_pod_terms.empty();
}

// A profile with the pod's ports, terms and labels, which takes only the given resources.
ProfileRef stand_in(const PodProfile& pod, Resources requests) {
  const PodShape& shape = *pod.shape;
  return std::make_shared<PodProfile>(
      PodProfile{std::make_shared<PodShape>(PodShape{
                     std::move(requests), shape.exclusive_resources, {}, shape.inter_pod_terms}),
                 pod.ns, pod.labels});
}

}  // namespace

ReservationMask::ReservationMask(Ledger& ledger, const ProtectedReservations& reservations,
                                 Time start, absl::FunctionRef<bool(NodeId)> matters)
    : ledger_(ledger), reservations_(reservations), start_(start), transaction_(ledger) {
  std::vector<Use> uses;
  for (const Reservation* reservation : reservations) {
    for (const ReservedSlot& reserved : reservation->slots) {
      if (!ledger.exists(reserved.node)) continue;
      if (reserved.profile->shape->has_exclusive_topology() || matters(reserved.node))
        uses.push_back({&reserved, reservation});
    }
  }
  const auto node_of = [](const Use& use) { return use.slot->node; };
  if (reservations.size() > 1) std::ranges::stable_sort(uses, {}, node_of);
  for (std::span<const Use> rest = uses; !rest.empty();) {
    const auto same = std::ranges::equal_range(rest, node_of(rest[0]), {}, node_of);
    cover(node_of(rest[0]), same);
    rest = rest.subspan(same.size());
  }
}

void ReservationMask::cover(NodeId node, std::span<const Use> uses) {
  Resources most;
  std::optional<ReservedDevices> devices;
  if (ledger_.node(node).devices) devices.emplace(ledger_, node);
  const Reservation* last = nullptr;
  for (const Use& use : uses) {
    if (std::exchange(last, use.reservation) == use.reservation) continue;
    const Time time = std::max(start_, last->start);
    Resources shortfall = shortfall_at(time, node, uses);
    if (devices) reserve_at(time, node, uses, *devices, shortfall);
    most.raise_to(shortfall);
  }
  if (devices) devices->add_slots(transaction_);
  const PodProfile* added = nullptr;
  last = nullptr;
  for (const Use& use : uses) {
    const PodProfile* pod = use.slot->profile.get();
    // Other pods' terms select by label, so every reservation needs at least one stand-in on the
    // node.
    const bool is_first = std::exchange(last, use.reservation) != use.reservation;
    if (pod == added || (!is_first && !repels(*pod->shape))) continue;
    transaction_.add({node, Slot::State::Nominated, stand_in(*pod, std::exchange(most, {}))});
    added = pod;
  }
  steps_ += 4 * std::ssize(uses) + std::ssize(ledger_.slots_on(node));
}

// Device usage is not a simple sum, so this simulates the node as it will be at `time`.
void ReservationMask::reserve_at(Time time, NodeId node, std::span<const Use> uses,
                                 ReservedDevices& devices, Resources& shortfall) {
  Transaction later(ledger_);
  release_ending(ledger_, node, start_, time, later);
  for (const auto& [reserved, reservation] : uses) {
    if (reservation->is_active(time))
      later.add({.node = node,
                 .profile = reserved->profile,
                 .allocations = devices.choose(*reserved->profile->shape)});
  }
  shortfall.set(ledger_.node(node).devices->resource, devices.keep_what_is_taken());
}

Resources ReservationMask::shortfall_at(Time time, NodeId node, std::span<const Use> uses) const {
  Resources wanted;
  Resources shared;
  for (const auto& [reserved, reservation] : uses) {
    if (!reservation->is_active(time)) continue;
    const PodShape& shape = *reserved->profile->shape;
    wanted.add(shape.requests);
    if (!shape.shared_claims.empty()) shared.raise_to(ledger_.shared_requests(node, shape));
  }
  wanted.add(shared);
  for (const SlotId id : ledger_.slots_on(node)) {
    const Slot& slot = ledger_.slot(id);
    if (!ends_between(slot, start_, time)) continue;
    for (const auto& [name, amount] : slot.shape().requests) {
      wanted.set(name, std::max<Amount>(0, wanted[name] - amount));
    }
  }
  return wanted;
}

bool ReservationMask::counts_on(const Slot& slot) const {
  return std::ranges::any_of(reservations_, [&](const Reservation* reservation) {
    return ends_between(slot, start_, reservation->start) && reservation->has_node(slot.node);
  });
}

}  // namespace muster::engine
