#include "engine/reservations/reservation.h"

#include <algorithm>

#include "engine/placement/placer.h"

namespace muster::engine {

std::vector<ReservedSlot> reserved_slots_of(const Placement& placement) {
  std::vector<ReservedSlot> slots;
  slots.reserve(placement.assignments.size());
  for (const auto& [member, node, allocations] : placement.assignments)
    slots.push_back({node, member->profile});
  std::ranges::stable_sort(slots, {}, &ReservedSlot::node);
  return slots;
}

bool has_exclusive_conflict(Ledger& ledger, LabelDomainCache& labels,
                            std::span<const ReservedSlot> slots) {
  const auto is_concerned = [&](const ReservedSlot& one) {
    return InterPodFit::concerns(ledger, *one.profile);
  };
  if (std::ranges::none_of(slots, is_concerned)) return false;
  std::vector<const PodProfile*> pods;
  for (const ReservedSlot& reserved : slots) pods.push_back(reserved.profile.get());
  const InterPodFit inter_pod_fit(ledger, labels, pods);
  for (size_t pod = 0; pod < pods.size() && !inter_pod_fit.has_too_many_terms(); ++pod) {
    if (inter_pod_fit.conflicting_level(pod, slots[pod].node)) return true;
  }
  return false;
}

bool Reservation::has_exclusive_topology() const {
  return std::ranges::any_of(slots, [](const ReservedSlot& reserved) {
    return reserved.profile->shape->has_exclusive_topology();
  });
}

bool Reservation::has_node(NodeId node) const {
  return std::ranges::binary_search(slots, node, {}, &ReservedSlot::node);
}

int Reservation::nodes() const {
  int count = 0;
  NodeId last = kNone;
  for (const ReservedSlot& reserved : slots)
    count += std::exchange(last, reserved.node) == reserved.node ? 0 : 1;
  return count;
}

StartEstimate estimate_of(const Reservation& reservation) {
  if (reservation.kind == Reservation::Kind::OpenEnded) return {StartEstimate::Basis::UnknownEnds};
  return {StartEstimate::Basis::Reserved, reservation.start};
}

}  // namespace muster::engine
