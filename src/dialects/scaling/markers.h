#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "objects/value.h"

// Cluster Autoscaler's marks on nodes and pods.
namespace muster::dialects {

inline constexpr std::string_view kLeavingTaint = "ToBeDeletedByClusterAutoscaler";
inline constexpr std::string_view kScaleDownDisabled =
    "cluster-autoscaler.kubernetes.io/scale-down-disabled";
inline constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
// Beside the first of those annotations when it is Muster's, and so Muster's to remove.
inline constexpr std::string_view kKeptAnnotation = "muster.dev/kept-for-reservation";

struct NodeMarkers {
  std::string provider_id = {};
  std::string machine = {};  // of Cluster API
  bool is_kept = false;
  bool is_kept_by_us = false;
  bool has_taints = false;
  std::optional<size_t> leaving_at = {};  // that taint's place in the list
  bool operator==(const NodeMarkers&) const = default;
};

// Whether a pod may be moved so that its node can go.
enum class Mobility : uint8_t { Free, HasLocalData, StatedFree, StatedPinned };

// Both throw InputError.
NodeMarkers decode_node_markers(const objects::Value& node);
Mobility decode_mobility(const objects::Value& pod);

}  // namespace muster::dialects
