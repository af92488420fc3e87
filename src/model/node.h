#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/device.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

// These two taints exist only in Muster's memory, never on the Node object. The value of the second
// is the node's bad condition.
inline constexpr std::string_view kSetAsideTaint = "muster.dev/set-aside";
inline constexpr std::string_view kUnhealthyTaint = "muster.dev/unhealthy";
// The model represents a cordon and a bad Ready condition as these taints.
inline constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";
inline constexpr std::string_view kNotReadyTaint = "node.kubernetes.io/not-ready";
inline constexpr std::string_view kUnreachableTaint = "node.kubernetes.io/unreachable";

enum class Effect { NoSchedule, PreferNoSchedule, NoExecute };

struct Taint {
  std::string key;
  std::string value = {};
  Effect effect = Effect::NoSchedule;

  bool says_not_ready() const { return key == kNotReadyTaint || key == kUnreachableTaint; }
  bool operator==(const Taint&) const = default;
};

// What the engine knows of a node, apart from the pods on it.
struct Node {
  std::string name;
  Labels labels = {};
  std::vector<Taint> taints = {};
  Resources allocatable = {};
  CopyOnWrite<Devices> devices = {};
  Time repaired = {};  // when the node last recovered from a fault
  bool awaits_maintenance = false;
  // The size in bytes of the largest volume that each storage pool can give a pod on this node.
  Labels storage = {};

  // The number of whole accelerators, whether a device plugin, a vGPU plugin or a DRA driver offers
  // them.
  Amount accelerators() const {
    return allocatable.accelerators() + (devices ? devices->unlisted.accelerators() : 0);
  }
  bool operator==(const Node&) const = default;
};

inline constexpr size_t kMaxTopologyLevels = 16;

// The levels of a network as node labels, widest first. A domain is a whole path of values, so
// two blocks may each have a rack "r0".
struct Topology {
  std::string name;
  std::vector<std::string> levels;
  bool operator==(const Topology&) const = default;
};

}  // namespace muster
