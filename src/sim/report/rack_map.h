#pragma once

#include <map>
#include <span>
#include <string>

#include "scheduler/status/node_summary.h"

namespace muster::sim {

// Draws a cluster as text, with a line for each rack and a character for each node. Both the
// simulator's report and `muster topology` show it.
class RackMap {
 public:
  // The mark of a node with several workloads, and of every workload after the 26th.
  static constexpr char kMixed = '#';

  // Gives a workload the next letter, and marks its nodes with that letter.
  char add_workload(std::span<const std::string> nodes);

  // `nodes` must be in rack order. `levels` are those of the topology above the nodes.
  std::string draw(std::span<const status::NodeSummary> nodes,
                   std::span<const std::string> levels) const;

 private:
  char mark_of(const status::NodeSummary& node) const;

  char next_letter_ = 'A';
  std::map<std::string, char> marks_;  // by node
};

}  // namespace muster::sim
