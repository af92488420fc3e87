#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace muster {

// What a policy, or an outside service, says of each node. A pod heeds those that its rules name.
struct NodeVerdicts {
  struct Verdict {
    std::optional<uint8_t> reason = {};  // for which it is ruled out
    int32_t penalty = 0;                 // as for a soft preference
    double reading = 0;                  // that the penalty rests on
  };

  std::vector<std::string> reasons = {};  // each goes on from "it is"
  absl::flat_hash_map<std::string, Verdict> nodes = {};
  Verdict others = {};
  // A further penalty for each pod that has come to a node since its reading, which cannot show it.
  int32_t penalty_per_new_pod = 0;
};

}  // namespace muster
