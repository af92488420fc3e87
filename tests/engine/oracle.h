#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/node.h"
#include "model/workload.h"

// Placement by brute force, from the rules as Kubernetes documents them. It shares no code with the
// engine.
namespace muster::test {

struct Puzzle {
  std::vector<Node> nodes;
  std::vector<std::pair<size_t, ProfileRef>> assigned_pods;  // with the index of their node
  Group gang;                                                // its pods are numbered from 1
};

// The index of each member's node.
using Assignment = std::vector<size_t>;
// How many blocks, and how many racks.
using Footprint = std::pair<size_t, size_t>;

bool is_legal(const Puzzle& puzzle, const Assignment& assignment);
Footprint footprint(const Puzzle& puzzle, const Assignment& assignment);
// Nothing if no assignment is legal.
std::optional<Footprint> least_footprint(const Puzzle& puzzle);

}  // namespace muster::test
