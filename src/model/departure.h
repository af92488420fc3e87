#pragma once

#include <string_view>

#include "model/node.h"

namespace muster {

// Cluster Autoscaler and Muster put the first on a node that they remove, and Karpenter the second.
inline constexpr std::string_view kLeavingTaint = "ToBeDeletedByClusterAutoscaler";
inline constexpr std::string_view kDisruptedTaint = "karpenter.sh/disrupted";

inline bool means_departure(const Taint& taint) {
  return taint.key == kLeavingTaint || taint.key == kDisruptedTaint;
}

}  // namespace muster
