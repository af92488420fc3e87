#pragma once

#include <string>

namespace muster::engine {

// Why one node does not take one pod. A node is counted under the first that applies.
struct Obstacle {
  enum class Kind {
    Unlabelled,  // it lacks a label of the topology
    Unselected,
    Cordoned,
    NotReady,
    Tainted,
    Vetoed,  // against
    VolumeOutOfReach,
    NoDevice,
    TooSmall,  // even when empty
    Full,
    Insufficient,
    ExclusiveTaken,
    ClaimInUse,
    Affinity,
    AntiAffinity,
    Spread,
    ExclusiveTopology,  // in its domain, with which an exclusive topology forbids sharing it
  };

  Kind kind;
  std::string subject = {};  // the resource, port, disk or node label

  auto operator<=>(const Obstacle&) const = default;
};

}  // namespace muster::engine
