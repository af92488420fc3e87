#pragma once

#include <cstdint>

#include "model/pod.h"
#include "model/workload.h"

namespace muster::engine {

// Both index a table, and are used again once freed.
using NodeId = uint32_t;
using SlotId = uint32_t;

inline constexpr uint32_t kNone = UINT32_MAX;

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

  bool withdrawable() const { return state == State::Held || state == State::Planned; }
  const PodShape& shape() const { return *profile->shape; }
};

}  // namespace muster::engine
