#include "tools/admin/topology_labels.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/text.h"

namespace muster::admin {
namespace {

struct TopologyObjects {
  std::vector<dialects::TopologyObject> topologies;
  std::multimap<std::string, Selector> flavors;  // node selectors, by Topology name
  std::map<std::string, Labels> nodes;
};

TopologyObjects read_cluster(http::Client& client) {
  const dialects::Catalog catalog;
  const auto read = [&](std::string_view group, std::string_view name, ItemVisitor visit) {
    const dialects::Kind& kind = kind_named(catalog, group, name);
    if (list(client, kind, {}, visit) == Listed::Forbidden)
      throw NotAllowed(fmt::format("list {}", kind.plural));
  };
  TopologyObjects cluster;
  read(kKueueGroup, "Topology", [&](const formats::Value& topology) {
    cluster.topologies.push_back(dialects::decode_topology(topology));
  });
  if (cluster.topologies.empty()) return cluster;
  read(kKueueGroup, "ResourceFlavor", [&](const formats::Value& flavor) {
    cluster.flavors.emplace(flavor["spec"]["topologyName"].text(),
                            dialects::decode_equalities(flavor["spec"]["nodeLabels"]));
  });
  read("", "Node", [&](const formats::Value& node) {
    cluster.nodes[node["metadata"]["name"].text()] =
        dialects::decode_labels(node["metadata"]["labels"]);
  });
  return cluster;
}

Finding check_topology(const dialects::TopologyObject& topology, const TopologyObjects& cluster) {
  const std::string& name = topology.metadata.name;
  if (!topology.error.empty()) {
    return {CheckStatus::Failed,
            fmt::format("the Topology {} is of no use: {}", name, topology.error), "correct it"};
  }
  const std::vector<std::string>& levels = topology.topology.levels;
  const auto flavors = cluster.flavors.equal_range(name);
  std::map<CheckStatus, std::vector<std::string>> nodes;
  for (const auto& [node, labels] : cluster.nodes) {
    const auto has = [&](const std::string& level) { return labels.find(level) != nullptr; };
    const auto tells = [&](const std::string& level) {
      return level != kHostnameLabel && has(level);
    };
    const auto selects = [&](const auto& flavor) { return matches(flavor.second, labels); };
    if (const auto lacking = std::ranges::find_if_not(levels, has); lacking == levels.end()) {
      nodes[CheckStatus::Ok].push_back(node);
    } else if (std::any_of(flavors.first, flavors.second, selects)) {
      nodes[CheckStatus::Failed].push_back(fmt::format("{} lacks {}", node, *lacking));
    } else if (std::ranges::any_of(levels, tells)) {
      nodes[CheckStatus::Warning].push_back(fmt::format("{} lacks {}", node, *lacking));
    }
  }
  const char* fix = "label the nodes; `muster discover` can";
  if (nodes.empty())
    return {CheckStatus::Warning, fmt::format("no node has the labels of the Topology {}", name),
            fix};
  const auto& [worst, those] = *nodes.rbegin();
  if (worst != CheckStatus::Ok)
    return {worst, fmt::format("in the Topology {}, {}", name, some_of(those)), fix};
  return {CheckStatus::Ok,
          fmt::format("{} has {}", name, formats::counted(std::ssize(those), "node"))};
}

}  // namespace

Finding check_topology_labels(http::Client& client) {
  const TopologyObjects cluster = read_cluster(client);
  if (cluster.topologies.empty()) return {CheckStatus::Ok, "there is no Topology"};
  std::optional<Finding> worst;
  for (const dialects::TopologyObject& topology : cluster.topologies) {
    Finding finding = check_topology(topology, cluster);
    if (!worst || finding.status > worst->status) {
      worst = std::move(finding);
    } else if (finding.status == worst->status) {
      worst->detail += "; " + finding.detail;
    }
  }
  return *worst;
}

}  // namespace muster::admin
