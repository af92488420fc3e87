#pragma once

#include <map>
#include <string>
#include <vector>

#include "clients/http/client.h"

// The parts of `muster discover`. All functions throw std::runtime_error or InputError.
namespace muster::discovery {

// Where nodes are in the network.
struct DiscoveredTopology {
  std::vector<std::string> levels = {};  // labels, widest first, without the host's
  std::map<std::string, std::vector<std::string>> nodes = {};  // each with a value for each level
  bool sets_labels = false;

  bool operator==(const DiscoveredTopology&) const = default;
};

DiscoveredTopology discover_from_labels(http::Client& client);
DiscoveredTopology discover_from_slurm(const std::string& text, const std::string& file);
// Takes the output of `lldpcli -f json0 show neighbors`.
DiscoveredTopology discover_from_lldp(const std::string& json, const std::string& node,
                                      const std::vector<std::string>& interfaces);

// Builds a topology from each node's path of switches, widest tier first. A shorter path gets
// domains of its own in the wider tiers.
DiscoveredTopology topology_from_paths(std::map<std::string, std::vector<std::string>> paths);
// Makes a label value from a switch's name, which is untrusted text. An invalid name keeps its
// valid characters and gains a hash.
std::string as_label(const std::string& name);

std::string draw(const DiscoveredTopology& topology);
// Writes only what differs, and returns a line for each thing that it did or could not do.
std::vector<std::string> apply_discovered(http::Client& client, const DiscoveredTopology& topology,
                                          const std::string& name);

}  // namespace muster::discovery
