#include "sim/fault_player.h"

#include <algorithm>

namespace muster::sim {

// Only the net change of each node is applied, so a fault of zero length changes nothing.
void FaultPlayer::run() {
  std::map<std::string, bool> was_down;
  while (next_deadline() <= server_.now()) {
    const NodeFault& fault = faults_[next_++];
    int& open = open_[fault.node];
    was_down.try_emplace(fault.node, open > 0);
    open = std::max(0, open + (fault.begins ? 1 : -1));
  }
  for (const auto& [node, was] : was_down) {
    if (was != (open_[node] > 0)) set_reachable(node, was);
  }
}

void FaultPlayer::set_reachable(const std::string& name, bool is_reachable) {
  const dialects::NodeObject* known = server_.node(name);
  if (!known) return;
  dialects::NodeObject object = *known;
  std::erase_if(object.node.taints, [](const Taint& one) { return one.key == kUnreachableTaint; });
  if (!is_reachable) object.node.taints.push_back({std::string(kUnreachableTaint)});
  outages_ += is_reachable ? 0 : 1;
  server_.update(std::move(object));
}

}  // namespace muster::sim
