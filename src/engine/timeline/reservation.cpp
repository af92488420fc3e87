#include "engine/timeline/reservation.h"

#include <algorithm>

#include "engine/placement/placer.h"

namespace muster::engine {

std::vector<Berth> berths_of(const Placement& placement) {
  std::vector<Berth> berths;
  berths.reserve(placement.assignments.size());
  for (const auto& [member, node, grants] : placement.assignments)
    berths.push_back({node, member->profile});
  std::ranges::stable_sort(berths, {}, &Berth::node);
  return berths;
}

bool Reservation::has_node(NodeId node) const {
  return std::ranges::binary_search(berths, node, {}, &Berth::node);
}

int Reservation::nodes() const {
  int count = 0;
  NodeId last = kNone;
  for (const Berth& berth : berths) count += std::exchange(last, berth.node) == berth.node ? 0 : 1;
  return count;
}

Estimate estimate_of(const Reservation& reservation) {
  if (reservation.kind == Reservation::Kind::OpenEnded) return {Estimate::Basis::UnknownEnds};
  return {Estimate::Basis::Reserved, reservation.start};
}

}  // namespace muster::engine
