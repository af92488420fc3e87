#pragma once

#include <string_view>

#include "model/node.h"

namespace muster {

// Cluster Autoscaler and Muster put the first taint on a node that they are about to remove, and
// Karpenter the second.
inline constexpr std::string_view kToBeDeletedTaint = "ToBeDeletedByClusterAutoscaler";
inline constexpr std::string_view kDisruptedTaint = "karpenter.sh/disrupted";

inline bool marks_node_for_removal(const Taint& taint) {
  return taint.key == kToBeDeletedTaint || taint.key == kDisruptedTaint;
}

}  // namespace muster
