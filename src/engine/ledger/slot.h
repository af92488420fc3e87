#pragma once

#include <cstdint>

#include "model/pod.h"
#include "model/workload.h"

namespace muster::engine {

// Both ids index a table of the Ledger, and are reused after they are freed.
using NodeId = uint32_t;
using SlotId = uint32_t;

inline constexpr uint32_t kNone = UINT32_MAX;

// The end time of a guest, which can be evicted whenever its capacity is needed.
inline constexpr Time kEndsOnDemand = Time::min();

// The capacity of one pod on one node.
struct Slot {
  enum class State {
    Held,     // kept for a member whose pod does not exist yet
    Planned,  // its bind has not been sent, so it can still be withdrawn
    Binding,  // its bind may have been applied, so only an event from the cluster can free it
    Bound,
    Terminating,
    Nominated,  // another scheduler is making room here for a waiting pod
  };

  NodeId node = kNone;
  State state = State::Planned;
  ProfileRef profile = {};
  PodId pod = PodId::None;
  WorkloadId held_for = WorkloadId::None;  // set in place of `pod` for a hold
  bool leaving = false;                    // its pod is expected to be gone soon
  bool permanent = false;
  Time ends = kNever;  // the expected end
  DeviceAllocations allocations = {};
  bool marks_removal = false;  // it blocks a node that a scale-down is trying to do without

  bool withdrawable() const { return state == State::Held || state == State::Planned; }
  const PodShape& shape() const { return *profile->shape; }
};

// A slot that keeps every pod off the node, by taking all of its `pods` resource.
inline Slot block_node(NodeId node) {
  static const ProfileRef everything = std::make_shared<PodProfile>(
      PodProfile{std::make_shared<PodShape>(PodShape{{{std::string(kPods), INT32_MAX}}})});
  return {.node = node, .state = Slot::State::Nominated, .profile = everything};
}

}  // namespace muster::engine
