#include "engine/timeline/shield.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A slot that is still there after its end has overrun, and nobody knows when it will go. Nor
// does a newcomer count on a guest, which it might be too late to give notice.
bool ends_between(const Slot& slot, Time start, Time time) {
  return start < slot.ends && slot.ends <= time;
}

bool repels(const PodShape& shape) {
  return !shape.exclusives.empty() || !shape.peer_terms.empty();
}

// Keeps others off the pod's ports and away from its terms, and takes the room that is given.
ProfileRef stand_in(const PodProfile& pod, Resources requests) {
  const PodShape& shape = *pod.shape;
  return std::make_shared<PodProfile>(
      PodProfile{std::make_shared<PodShape>(
                     PodShape{std::move(requests), shape.exclusives, {}, shape.peer_terms}),
                 pod.space, pod.labels});
}

}  // namespace

Heeded overlapping(const Outlook& outlook, Time end) {
  Heeded heeded;
  for (const Reservation& reservation : outlook.ahead) {
    if (reservation.start < end && outlook.start < reservation.end &&
        reservation.id != outlook.self) {
      heeded.push_back(&reservation);
    }
  }
  return heeded;
}

Shield::Shield(Ledger& ledger, const Heeded& heeded, Time start,
               absl::FunctionRef<bool(NodeId)> matters)
    : ledger_(ledger), heeded_(heeded), start_(start), transaction_(ledger) {
  std::vector<Use> uses;
  for (const Reservation* reservation : heeded) {
    for (const Berth& berth : reservation->berths) {
      if (!ledger.exists(berth.node)) continue;
      if (berth.profile->shape->has_exclusive_topology() || matters(berth.node))
        uses.push_back({&berth, reservation});
    }
  }
  const auto node_of = [](const Use& use) { return use.berth->node; };
  if (heeded.size() > 1) std::ranges::stable_sort(uses, {}, node_of);
  for (std::span<const Use> rest = uses; !rest.empty();) {
    const auto same = std::ranges::equal_range(rest, node_of(rest[0]), {}, node_of);
    cover(node_of(rest[0]), same);
    rest = rest.subspan(same.size());
  }
}

void Shield::cover(NodeId node, std::span<const Use> uses) {
  Resources most;
  std::optional<DeviceReserve> devices;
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
    const PodProfile* pod = use.berth->profile.get();
    // The terms of others go by the labels of each reservation's pods.
    const bool is_first = std::exchange(last, use.reservation) != use.reservation;
    if (pod == added || (!is_first && !repels(*pod->shape))) continue;
    transaction_.add({node, Slot::State::Nominated, stand_in(*pod, std::exchange(most, {}))});
    added = pod;
  }
  steps_ += 4 * std::ssize(uses) + std::ssize(ledger_.slots_on(node));
}

// Cards do not add up as amounts do, so the node is tried out as it will be at that time.
void Shield::reserve_at(Time time, NodeId node, std::span<const Use> uses, DeviceReserve& devices,
                        Resources& shortfall) {
  Transaction later(ledger_);
  const std::span slots = ledger_.slots_on(node);
  for (const SlotId id : std::vector(slots.begin(), slots.end())) {
    if (ends_between(ledger_.slot(id), start_, time)) later.release(id);
  }
  for (const auto& [berth, reservation] : uses) {
    if (reservation->is_active(time))
      later.add({.node = node,
                 .profile = berth->profile,
                 .grants = devices.choose(*berth->profile->shape)});
  }
  shortfall.set(ledger_.node(node).devices->resource, devices.keep_what_is_taken());
}

Resources Shield::shortfall_at(Time time, NodeId node, std::span<const Use> uses) const {
  Resources wanted;
  Resources shared;
  for (const auto& [berth, reservation] : uses) {
    if (!reservation->is_active(time)) continue;
    const PodShape& shape = *berth->profile->shape;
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

bool Shield::counts_on(const Slot& slot) const {
  return std::ranges::any_of(heeded_, [&](const Reservation* reservation) {
    return ends_between(slot, start_, reservation->start) && reservation->has_node(slot.node);
  });
}

const Reservation* deprived_of_quota(Treasury& treasury, const Heeded& heeded, Time start,
                                     const Charges& charges) {
  if (charges.empty()) return nullptr;
  QuotaForest& quotas = treasury.quotas();
  const QueueId root = quotas.root_of(charges);
  for (const Reservation* reservation : heeded) {
    if (quotas.root_of(reservation->charges) != root) continue;
    const Time time = std::max(start, reservation->start);
    const Treasury::Returns& returns = treasury.returned_by(root, time);
    const auto suppose = [&](int sign) {
      for (const auto& [cell, amount] : returns)
        quotas.charge({{cell, amount}}, Tense::Future, -sign);
      for (const Reservation* other : heeded) {
        if (other->is_active(time)) quotas.charge(other->charges, Tense::Future, sign);
      }
    };
    suppose(1);
    const bool fits = quotas.fits(charges, Tense::Future);
    suppose(-1);
    if (!fits) return reservation;
  }
  return nullptr;
}

}  // namespace muster::engine
