#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/labels.h"

namespace muster::dialects {

// The prefix of the labels that `muster discover` sets. The tier's number follows, from 0 for the
// tier nearest to the node.
inline constexpr std::string_view kDiscoveredTier = "muster.dev/network-tier-";

// Finds the levels of the network among the labels that clouds and NVIDIA's tools put on nodes.
class NetworkLabels {
 public:
  // Counts a node's labels. A sign of 1 adds the node, and -1 removes it.
  void count(const Labels& labels, int sign);
  // The label keys of the scheme that most nodes use, from the widest level down to the host. Empty
  // if no node has a network label.
  std::vector<std::string> levels() const;

 private:
  std::map<std::string, int> nodes_;  // the number of nodes with each label key
};

}  // namespace muster::dialects
