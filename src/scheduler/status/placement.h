#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::status {

// The short name of a topology level: "rack" for "example.com/rack", "node" for the hostname.
std::string level_noun(std::string_view label);

// The topology's levels without the hostname level, widest first.
std::span<const std::string> levels_above_nodes(const Topology& topology);

// What to call the narrowest of those levels, which is "cluster" if there are none.
std::string rack_noun(std::span<const std::string> levels);

// The node's label value at each of those levels, or "?" where the label is missing.
std::vector<std::string> topology_path(const Node& node, const Topology& topology);
std::vector<std::string> topology_path(const std::string& node, const engine::Ledger& ledger,
                                       const Topology& topology);

// Summarises where a workload runs, given the node of each pod: "n1", "4 nodes in b0/r1" or "6
// nodes in 2 racks of b0".
std::string placement_summary(std::vector<std::string> nodes, const engine::Ledger& ledger,
                              const Topology& topology);

}  // namespace muster::status
