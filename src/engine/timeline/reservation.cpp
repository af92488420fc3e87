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

bool meets_rivals(Ledger& ledger, LabelDomainCache& labels, std::span<const Berth> berths) {
  const auto is_concerned = [&](const Berth& one) {
    return PeerFit::concerns(ledger, *one.profile);
  };
  if (std::ranges::none_of(berths, is_concerned)) return false;
  std::vector<const PodProfile*> pods;
  for (const Berth& berth : berths) pods.push_back(berth.profile.get());
  const PeerFit peers(ledger, labels, pods);
  for (size_t pod = 0; pod < pods.size() && !peers.has_too_many_terms(); ++pod) {
    if (peers.level_of_rivals(pod, berths[pod].node)) return true;
  }
  return false;
}

bool Reservation::has_exclusive_topology() const {
  return std::ranges::any_of(
      berths, [](const Berth& berth) { return berth.profile->shape->has_exclusive_topology(); });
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
