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

// The annotations and taints that Cluster Autoscaler and Karpenter use on nodes and pods.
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
  std::string_view ownership_marker;  // marks the annotation as Muster's to remove
};

inline constexpr std::array<ScaleDownAnnotation, 2> kScaleDownAnnotations = {{
    {"cluster-autoscaler.kubernetes.io/scale-down-disabled", "muster.dev/kept-for-reservation"},
    {kDoNotDisrupt, "muster.dev/undisrupted-for-reservation"},
}};

struct NodeMarkers {
  std::string provider_id = {};
  std::string machine = {};  // of Cluster API
  std::array<ScaleDownAnnotation::State, kScaleDownAnnotations.size()> guards = {};
  bool is_scale_down_disabled = false;  // by any of those annotations
  bool is_disabled_by_us = false;
  bool has_taints = false;
  std::optional<size_t> leaving_at = {};  // the index of kLeavingTaint
  bool operator==(const NodeMarkers&) const = default;
};

// Whether a pod may be evicted so that its node can be removed.
enum class Evictability : uint8_t { Free, HasLocalData, StatedFree, StatedPinned };

// These throw InputError.
NodeMarkers decode_node_markers(const formats::Value& node);
Evictability decode_evictability(const formats::Value& pod);
// How long after its start Karpenter's annotation protects the pod; Duration::max() if for good.
// Zero if the value is invalid or Muster wrote it, and nothing if the annotation is absent.
std::optional<Duration> decode_do_not_disrupt(const formats::Value& pod);

// The annotations that keep other autoscalers from removing the node of a gang's member. A value
// that the pod states itself is never overwritten.
std::map<std::string, std::string> gang_protection_annotations(Evictability evictability,
                                                               bool states_do_not_disrupt);

}  // namespace muster::dialects
