#include "dialects/core/network_labels.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "model/node.h"

namespace muster::dialects {
namespace {

using Scheme = std::vector<std::string>;

Scheme prefixed(std::string_view prefix, std::initializer_list<std::string_view> names) {
  Scheme scheme;
  for (const std::string_view name : names) scheme.push_back(fmt::format("{}{}", prefix, name));
  return scheme;
}

const std::vector<Scheme>& schemes() {
  static const std::vector<Scheme> all = {
      prefixed(kDiscoveredTier, {"6", "5", "4", "3", "2", "1", "0"}),
      prefixed("", {"fabric.topograph.run/tier-4", "fabric.topograph.run/tier-3",
                    "fabric.topograph.run/tier-2", "fabric.topograph.run/tier-1",
                    "fabric.topograph.run/tier-0", "accelerator.topograph.run/domain",
                    "accelerator.topograph.run/sub-domain"}),
      prefixed("network.topology.nvidia.com/",
               {"core", "datacenter", "spine", "leaf", "block", "accelerator"}),
      prefixed("cloud.google.com/gce-topology-", {"block", "subblock", "host"}),
      prefixed("topology.k8s.aws/",
               {"network-node-layer-1", "network-node-layer-2", "network-node-layer-3",
                "network-node-layer-4", "ultraserver-id"}),
      prefixed("oci.oraclecloud.com/rdma.",
               {"hpc_island_id", "network_block_id", "local_block_id"}),
      {"nvidia.com/gpu.clique"}};
  return all;
}

bool is_network_label(const std::string& key) {
  static const std::set<std::string> known = [] {
    std::set<std::string> keys;
    for (const Scheme& scheme : schemes()) keys.insert(scheme.begin(), scheme.end());
    return keys;
  }();
  return known.contains(key);
}

}  // namespace

void NetworkLabels::count(const Labels& labels, int sign) {
  for (const auto& [key, value] : labels) {
    if (is_network_label(key) && value != "no-imds-data" && (nodes_[key] += sign) == 0)
      nodes_.erase(key);
  }
}

// A node that lacks a level is left out of the whole tree, so a level counts only if most nodes
// have it.
std::vector<std::string> NetworkLabels::levels() const {
  const auto nodes_with = [&](const std::string& key) {
    return nodes_.contains(key) ? nodes_.at(key) : 0;
  };
  const auto coverage = [&](const Scheme& scheme) {
    return nodes_with(std::ranges::max(scheme, {}, nodes_with));
  };
  if (nodes_.empty()) return {};
  Scheme levels = std::ranges::max(schemes(), {}, coverage);
  std::erase_if(levels, [&, most = coverage(levels)](const std::string& key) {
    return 2 * nodes_with(key) <= most;
  });
  levels.emplace_back(kHostnameLabel);
  return levels;
}

}  // namespace muster::dialects
