#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/labels.h"

namespace muster::dialects {

// Before the number of a tier, from 0 for the nearest, in the labels that `muster discover` sets.
inline constexpr std::string_view kDiscoveredTier = "muster.dev/network-tier-";

// Finds the levels of the network among the labels that clouds and NVIDIA's tools put on nodes.
class NetworkLabels {
 public:
  // A sign of 1 adds a node, and -1 takes it away again.
  void count(const Labels& labels, int sign);
  // Widest first and down to the host, of the scheme that most nodes have. Empty if none has any.
  std::vector<std::string> levels() const;

 private:
  std::map<std::string, int> nodes_;  // by label
};

}  // namespace muster::dialects
