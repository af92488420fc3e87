#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/value.h"
#include "model/removal_taints.h"
#include "model/time.h"

// Cluster Autoscaler's and Karpenter's marks on nodes and pods.
namespace muster::dialects {

using muster::kToBeDeletedTaint;
inline constexpr std::string_view kDoNotDisrupt = "karpenter.sh/do-not-disrupt";

// An annotation that keeps one autoscaler from removing a node.
struct ScaleDownAnnotation {
  struct State {
    bool is_stated = false;  // with any value
    bool is_ours = false;
    bool operator==(const State&) const = default;
  };

  std::string_view annotation;
  std::string_view
      ownership_marker;  // stands beside it when it is Muster's, and so Muster's to remove
};

inline constexpr std::array<ScaleDownAnnotation, 2> kScaleDownAnnotations = {{
    {"cluster-autoscaler.kubernetes.io/scale-down-disabled", "muster.dev/kept-for-reservation"},
    {kDoNotDisrupt, "muster.dev/undisrupted-for-reservation"},
}};

struct NodeMarkers {
  std::string provider_id = {};
  std::string machine = {};  // of Cluster API
  std::array<ScaleDownAnnotation::State, kScaleDownAnnotations.size()> guards = {};
  bool is_scale_down_disabled = false;  // by any of those
  bool is_disabled_by_us = false;
  bool has_taints = false;
  std::optional<size_t> leaving_at = {};  // that taint's place in the list
  bool operator==(const NodeMarkers&) const = default;
};

// Whether a pod may be moved so that its node can go.
enum class Evictability : uint8_t { Free, HasLocalData, StatedFree, StatedPinned };

// These throw InputError.
NodeMarkers decode_node_markers(const formats::Value& node);
Evictability decode_evictability(const formats::Value& pod);
// For how long after its start the pod's user wants it left alone, by Karpenter's annotation, or
// Duration::max(). It is zero if the annotation says neither, or is Muster's.
std::optional<Duration> decode_do_not_disrupt(const formats::Value& pod);

// The annotations that keep other autoscalers off the node of a gang's member. What the pod states
// itself is never overwritten.
std::map<std::string, std::string> gang_protection_annotations(Evictability evictability,
                                                               bool states_do_not_disrupt);

}  // namespace muster::dialects
