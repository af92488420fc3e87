#include "model/node_group.h"

#include <algorithm>
#include <ranges>

namespace muster {

void assume_network(Node& node, const std::string& group, const Topology& topology) {
  const auto has_level = [&](const std::string& level) {
    return level != kHostnameLabel && node.labels.find(level) != nullptr;
  };
  if (std::ranges::none_of(topology.levels, has_level)) return;
  bool is_shared = false;
  for (const std::string& level : topology.levels | std::views::reverse) {
    is_shared |= has_level(level);
    if (!node.labels.find(level)) node.labels.set(level, is_shared ? group : node.name);
  }
}

}  // namespace muster
