#include "admin/topology_labels.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "views/words.h"

namespace muster::admin {
namespace {

struct Cluster {
  std::vector<dialects::TopologyObject> topologies;
  std::multimap<std::string, Selector> flavors;  // the nodes of each, by the name of its Topology
  std::map<std::string, Labels> nodes;
};

Cluster read_cluster(net::Client& client) {
  const dialects::Catalog catalog;
  const auto read = [&](std::string_view group, std::string_view name, ItemVisitor visit) {
    const dialects::Kind& kind = kind_named(catalog, group, name);
    if (list(client, kind, {}, visit) == Listed::Forbidden)
      throw NotAllowed(fmt::format("list {}", kind.plural));
  };
  Cluster cluster;
  read(kKueueGroup, "Topology", [&](const objects::Value& topology) {
    cluster.topologies.push_back(dialects::decode_topology(topology));
  });
  if (cluster.topologies.empty()) return cluster;
  read(kKueueGroup, "ResourceFlavor", [&](const objects::Value& flavor) {
    cluster.flavors.emplace(flavor["spec"]["topologyName"].text(),
                            dialects::decode_equalities(flavor["spec"]["nodeLabels"]));
  });
  read("", "Node", [&](const objects::Value& node) {
    cluster.nodes[node["metadata"]["name"].text()] =
        dialects::decode_labels(node["metadata"]["labels"]);
  });
  return cluster;
}

Finding check_topology(const dialects::TopologyObject& topology, const Cluster& cluster) {
  const std::string& name = topology.metadata.name;
  if (!topology.problem.empty()) {
    return {Verdict::Failed,
            fmt::format("the Topology {} is of no use: {}", name, topology.problem), "correct it"};
  }
  const std::vector<std::string>& levels = topology.topology.levels;
  const auto flavors = cluster.flavors.equal_range(name);
  std::map<Verdict, std::vector<std::string>> nodes;
  for (const auto& [node, labels] : cluster.nodes) {
    const auto has = [&](const std::string& level) { return labels.find(level) != nullptr; };
    const auto tells = [&](const std::string& level) {
      return level != kHostnameLabel && has(level);
    };
    const auto selects = [&](const auto& flavor) { return matches(flavor.second, labels); };
    if (const auto lacking = std::ranges::find_if_not(levels, has); lacking == levels.end()) {
      nodes[Verdict::Ok].push_back(node);
    } else if (std::any_of(flavors.first, flavors.second, selects)) {
      nodes[Verdict::Failed].push_back(fmt::format("{} lacks {}", node, *lacking));
    } else if (std::ranges::any_of(levels, tells)) {
      nodes[Verdict::Warning].push_back(fmt::format("{} lacks {}", node, *lacking));
    }
  }
  const char* fix = "label the nodes; `muster discover` can";
  if (nodes.empty())
    return {Verdict::Warning, fmt::format("no node has the labels of the Topology {}", name), fix};
  const auto& [worst, those] = *nodes.rbegin();
  if (worst != Verdict::Ok)
    return {worst, fmt::format("in the Topology {}, {}", name, some_of(those)), fix};
  return {Verdict::Ok, fmt::format("{} has {}", name, views::counted(std::ssize(those), "node"))};
}

}  // namespace

Finding check_topology_labels(net::Client& client) {
  const Cluster cluster = read_cluster(client);
  if (cluster.topologies.empty()) return {Verdict::Ok, "there is no Topology"};
  std::optional<Finding> worst;
  for (const dialects::TopologyObject& topology : cluster.topologies) {
    Finding finding = check_topology(topology, cluster);
    if (!worst || finding.verdict > worst->verdict) {
      worst = std::move(finding);
    } else if (finding.verdict == worst->verdict) {
      worst->detail += "; " + finding.detail;
    }
  }
  return *worst;
}

}  // namespace muster::admin
