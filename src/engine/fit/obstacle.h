#pragma once

#include <string>

namespace muster::engine {

// Why one node rejects one pod. A node is reported under the first kind that applies.
struct Obstacle {
  enum class Kind {
    Unlabelled,  // it lacks a label of the topology
    Unselected,
    Cordoned,
    NotReady,
    Tainted,
    Vetoed,  // a NodeVerdicts or a health check rules it out
    VolumeOutOfReach,
    NoDevice,
    TooSmall,  // the pod would not fit even on the empty node
    Full,
    Insufficient,
    ExclusiveTaken,
    ClaimInUse,
    Affinity,
    AntiAffinity,
    Spread,
    ExclusiveTopology,  // its domain holds pods with which an exclusive topology forbids sharing
  };

  Kind kind;
  std::string subject = {};  // the resource, port, disk or node label

  auto operator<=>(const Obstacle&) const = default;
};

}  // namespace muster::engine
