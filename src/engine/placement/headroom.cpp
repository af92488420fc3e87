#include "engine/placement/headroom.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

namespace muster::engine {
namespace {

constexpr int kPadding = -1;  // the rank of the extra members

void pad(Group& group, int most) {
  for (Group& child : group.children) pad(child, most);
  if (group.members.empty()) return;
  Member next{.rank = kPadding,
              .position = group.members.back().position,
              .profile = group.members.back().profile};
  for (int count = std::min(most, group.headroom); count > 0; --count) {
    ++next.position;
    group.members.push_back(next);
  }
}

}  // namespace

void leave_headroom(Placer& placer, const Workload& workload, NodeOfMember node_of,
                    Placement& placement) {
  int high = 0;
  workload.root.for_each_pod_set([&](const Group& set) { high = std::max(high, set.headroom); });
  absl::flat_hash_map<int, std::pair<NodeId, DeviceAllocations>> nodes;
  // A binary search. The whole headroom usually fits, so that is tried first.
  for (int low = 1, middle = high; low <= high; middle = low + (high - low + 1) / 2) {
    Workload padded = workload;
    pad(padded.root, middle);
    const Placement padded_placement = placer.place(padded, node_of);
    placement.steps += padded_placement.steps;
    for (const auto& [member, node, allocations] : padded_placement.assignments)
      nodes[member->rank] = {node, allocations};
    if (padded_placement.assignments.empty()) {
      high = middle - 1;
    } else {
      low = middle + 1;
    }
  }
  if (nodes.empty()) return;
  for (auto& [member, node, allocations] : placement.assignments)
    std::tie(node, allocations) = nodes.at(member->rank);
}

}  // namespace muster::engine
