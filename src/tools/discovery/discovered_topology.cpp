#include "tools/discovery/discovered_topology.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/ranges.h>

#include "dialects/core/network_labels.h"
#include "dialects/fields.h"
#include "dialects/names.h"
#include "dialects/telemetry/policy.h"
#include "model/node.h"

namespace muster::discovery {
namespace {

namespace json = boost::json;
using formats::Value;

std::map<std::string, Labels> labels_of(const std::vector<Value>& nodes) {
  std::map<std::string, Labels> labels;
  for (const Value& node : nodes)
    labels[node["metadata"]["name"].text()] = dialects::decode_labels(node["metadata"]["labels"]);
  return labels;
}

std::map<std::string, Labels> list_labels(http::Client& client, const std::string& query = {}) {
  formats::JsonParser parser;
  return labels_of(
      parser.parse(client.require({.path = "/api/v1/nodes?resourceVersion=0" + query}))["items"]
          .items());
}

// A topology of one node reads only that node, so that an agent on every node does not list them
// all.
void apply_labels(http::Client& client, const DiscoveredTopology& topology,
                  std::vector<std::string>& lines) {
  const std::map<std::string, Labels> present =
      list_labels(client, topology.nodes.size() == 1
                              ? "&fieldSelector=" +
                                    kube::escape("metadata.name=" + topology.nodes.begin()->first)
                              : "");
  for (const auto& [name, values] : topology.nodes) {
    const auto node = present.find(name);
    if (node == present.end()) {
      lines.push_back(fmt::format("node {} is not in the cluster", name));
      continue;
    }
    json::object changes;
    for (const auto& [key, value] : node->second) {
      if (key.starts_with(dialects::kDiscoveredTier) &&
          std::ranges::count(topology.levels, key) == 0)
        changes[key] = nullptr;
    }
    for (size_t level = 0; level < values.size(); ++level) {
      const std::string* own = node->second.find(topology.levels[level]);
      if (!own || *own != values[level]) changes[topology.levels[level]] = values[level];
    }
    if (changes.empty()) continue;
    client.require({"PATCH", "/api/v1/nodes/" + kube::escape(name),
                    json::serialize(json::object{{"metadata", json::object{{"labels", changes}}}}),
                    kube::kMergePatch});
    lines.push_back(fmt::format("node {} labelled", name));
  }
}

// Returns the served version of Topology, since Kueue's own CRDs may be older than Muster's.
std::string topology_version(http::Client& client) {
  formats::JsonParser parser;
  for (const char* version :
       {"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1", "kueue.x-k8s.io/v1alpha1"}) {
    const kube::Response found = client.call({.path = fmt::format("/apis/{}", version)});
    if (!found.ok()) continue;
    for (const Value& resource : parser.parse(found.body)["resources"].items()) {
      if (resource["name"].text() == "topologies") return version;
    }
  }
  throw std::runtime_error("the cluster has no Topology kind; run muster install --crds-only");
}

void apply_topology(http::Client& client, std::vector<std::string> levels, const std::string& name,
                    std::vector<std::string>& lines) {
  const std::string version = topology_version(client);
  const std::string path = fmt::format("/apis/{}/topologies/{}", version, kube::escape(name));
  levels.emplace_back(kHostnameLabel);
  std::vector<std::string> present;
  formats::JsonParser parser;
  if (const kube::Response found = client.call({.path = path}); found.ok()) {
    for (const Value& level : parser.parse(found.body)["spec"]["levels"].items())
      present.push_back(level["nodeLabel"].text());
  }
  if (present == levels) return;
  json::array list;
  for (const std::string& level : levels) list.push_back(json::object{{"nodeLabel", level}});
  const json::object topology = {{"apiVersion", version},
                                 {"kind", "Topology"},
                                 {"metadata", json::object{{"name", name}}},
                                 {"spec", json::object{{"levels", list}}}};
  client.require({"PATCH", path + "?fieldManager=muster-discover", json::serialize(topology),
                  "application/apply-patch+yaml"});
  lines.push_back(fmt::format("topology {} written", name));
}

}  // namespace

std::string as_label(const std::string& name) {
  constexpr size_t kMostKept = 46;
  if (!name.empty() && dialects::is_label_value(name)) return name;
  // The hash is FNV-1a, because every node's agent must compute the same value.
  uint64_t hash = 14695981039346656037U;
  std::string kept;
  for (const char c : name) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
    if (kept.size() < kMostKept && absl::ascii_isalnum(c)) kept += c;
  }
  return fmt::format("{}{}{:016x}", kept, kept.empty() ? "" : "-", hash);
}

DiscoveredTopology topology_from_paths(std::map<std::string, std::vector<std::string>> paths) {
  size_t depth = 0;
  for (const auto& [node, path] : paths) depth = std::max(depth, path.size());
  if (depth >= kMaxTopologyLevels)
    throw std::runtime_error(fmt::format("the network has over {} tiers", kMaxTopologyLevels - 1));
  DiscoveredTopology topology{.nodes = std::move(paths), .sets_labels = true};
  for (auto& [node, path] : topology.nodes) {
    std::ranges::transform(path, path.begin(), as_label);
    path.insert(path.begin(), depth - path.size(), std::string(path.front()));
  }
  while (depth-- > 0)
    topology.levels.push_back(fmt::format("{}{}", dialects::kDiscoveredTier, depth));
  return topology;
}

DiscoveredTopology discover_from_labels(http::Client& client) {
  const std::map<std::string, Labels> nodes = list_labels(client);
  dialects::NetworkLabels known;
  for (const auto& [name, labels] : nodes) known.count(labels, 1);
  DiscoveredTopology topology{known.levels()};
  if (topology.levels.empty())
    throw std::runtime_error(
        "no node has a network label that Muster knows; try --lldp or --slurm");
  topology.levels.pop_back();
  for (const auto& [name, labels] : nodes) {
    for (const std::string& level : topology.levels) {
      const std::string* value = labels.find(level);
      topology.nodes[name].push_back(value ? *value : "(none)");
    }
  }
  return topology;
}

std::string draw(const DiscoveredTopology& topology) {
  std::map<std::vector<std::string>, std::vector<std::string>> leaves;
  for (const auto& [node, path] : topology.nodes) leaves[path].push_back(node);
  std::string text = fmt::format("Levels: {}\n", fmt::join(topology.levels, ", "));
  std::vector<std::string> last;
  for (const auto& [path, nodes] : leaves) {
    for (size_t level = std::ranges::mismatch(path, last).in1 - path.begin(); level < path.size();
         ++level)
      text +=
          fmt::format("{:{}}{}{}", "", 2 * level, path[level], level + 1 < path.size() ? "\n" : "");
    text += fmt::format(": {}\n", fmt::join(nodes, " "));
    last = path;
  }
  return text;
}

std::vector<std::string> apply_discovered(http::Client& client, const DiscoveredTopology& topology,
                                          const std::string& name) {
  std::vector<std::string> lines;
  if (topology.sets_labels) apply_labels(client, topology, lines);
  apply_topology(client, topology.levels, name, lines);
  return lines;
}

}  // namespace muster::discovery
