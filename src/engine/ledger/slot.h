#pragma once

#include <cstdint>

#include "model/pod.h"
#include "model/workload.h"

namespace muster::engine {

// Both index a table, and are used again once freed.
using NodeId = uint32_t;
using SlotId = uint32_t;

inline constexpr uint32_t kNone = UINT32_MAX;

// The end of work that can be made to go whenever its room is needed.
inline constexpr Time kEndsOnDemand = Time::min();

// Room for one pod on one node.
struct Slot {
  enum class State {
    Held,     // kept for a member whose pod does not exist yet
    Planned,  // its bind has not been sent, so it can still be withdrawn
    Binding,  // its bind may have been carried out: only the world can free it
    Bound,
    Terminating,
    Nominated,  // another scheduler is making room here for a waiting pod
  };

  NodeId node = kNone;
  State state = State::Planned;
  ProfileRef profile = {};
  PodId pod = PodId::None;
  WorkloadId held_for = WorkloadId::None;  // in place of a pod
  bool leaving = false;                    // its pod is expected to be gone soon
  bool permanent = false;
  Time ends = kNever;  // as far as is known
  DeviceAllocations allocations = {};

  bool withdrawable() const { return state == State::Held || state == State::Planned; }
  const PodShape& shape() const { return *profile->shape; }
};

// Keeps every pod off the node.
inline Slot block_node(NodeId node) {
  static const ProfileRef everything = std::make_shared<PodProfile>(
      PodProfile{std::make_shared<PodShape>(PodShape{{{std::string(kPods), INT32_MAX}}})});
  return {.node = node, .state = Slot::State::Nominated, .profile = everything};
}

}  // namespace muster::engine
