#include "model/node_group.h"

#include <algorithm>
#include <ranges>

namespace muster {

void assume_network(Node& node, const std::string& group, const Topology& topology) {
  const auto is_promised = [&](const std::string& level) {
    return level != kHostnameLabel && node.labels.find(level) != nullptr;
  };
  if (std::ranges::none_of(topology.levels, is_promised)) return;
  bool is_shared = false;
  for (const std::string& level : topology.levels | std::views::reverse) {
    is_shared |= is_promised(level);
    if (!node.labels.find(level)) node.labels.set(level, is_shared ? group : node.name);
  }
}

}  // namespace muster
