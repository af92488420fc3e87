#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace muster {

// The filter and score that one telemetry policy or scheduler extender gives each node. A pod is
// subject to the verdicts that its `NodeRules` name.
struct NodeVerdicts {
  struct Verdict {
    std::optional<uint8_t> reason = {};  // set if the node is ruled out: an index into `reasons`
    int32_t penalty = 0;                 // on the scale of a soft preference's weight
    double reading = 0;                  // the metric value from which the penalty was computed
  };

  std::vector<std::string> reasons = {};  // each completes the sentence "it is ..."
  absl::flat_hash_map<std::string, Verdict> nodes = {};
  // The verdict on every node that `nodes` does not list.
  Verdict others = {};
  // An extra penalty for each pod placed on a node since its reading was taken, because the reading
  // cannot reflect those pods yet.
  int32_t penalty_per_new_pod = 0;
};

}  // namespace muster
