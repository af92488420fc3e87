#include "dialects/autoscaling/markers.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
// Marks Karpenter's annotation as written by Muster, so that it restrains only other autoscalers.
constexpr std::string_view kGangMarker = "muster.dev/undisrupted-for-gang";

}  // namespace

NodeMarkers decode_node_markers(const Value& node) {
  const Value annotations = node["metadata"]["annotations"];
  const std::vector<Value> taints = node["spec"]["taints"].items();
  NodeMarkers markers{.provider_id = node["spec"]["providerID"].text(),
                      .machine = annotations["cluster.x-k8s.io/machine"].text(),
                      .has_taints = !taints.empty()};
  for (size_t index = 0; index < kScaleDownAnnotations.size(); ++index) {
    const Value stated = annotations[kScaleDownAnnotations[index].annotation];
    const bool is_ours =
        static_cast<bool>(annotations[kScaleDownAnnotations[index].ownership_marker]);
    markers.guards[index] = {static_cast<bool>(stated), is_ours};
    markers.is_scale_down_disabled |= equals_ignoring_case(stated.text(), "true");
    markers.is_disabled_by_us |= is_ours;
  }
  for (size_t index = 0; index < taints.size(); ++index) {
    if (taints[index]["key"].text() == kToBeDeletedTaint) markers.leaving_at = index;
  }
  return markers;
}

Evictability decode_evictability(const Value& pod) {
  const Value annotations = pod["metadata"]["annotations"];
  if (const Value stated = annotations[kSafeToEvict])
    return equals_ignoring_case(stated.text(), "true") ? Evictability::StatedFree
                                                       : Evictability::StatedPinned;
  const auto would_be_lost = [&](const Value& volume) {
    const Value folder = volume["emptyDir"];
    if (!volume["hostPath"] && (!folder || equals_ignoring_case(folder["medium"].text(), "Memory")))
      return false;
    const std::vector<std::string> exempt = absl::StrSplit(
        annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"].text(),
        absl::ByAnyChar(", "));
    return std::ranges::count(exempt, volume["name"].text()) == 0;
  };
  return std::ranges::any_of(pod["spec"]["volumes"].items(), would_be_lost)
             ? Evictability::HasLocalData
             : Evictability::Free;
}

std::optional<Duration> decode_do_not_disrupt(const Value& pod) {
  const Value annotations = pod["metadata"]["annotations"];
  const Value stated = annotations[kDoNotDisrupt];
  if (!stated) return std::nullopt;
  if (annotations[kGangMarker]) return Duration::zero();
  if (equals_ignoring_case(stated.text(), "true")) return Duration::max();
  return parse_duration(stated.text()).value_or(Duration::zero());
}

std::map<std::string, std::string> gang_protection_annotations(Evictability evictability,
                                                               bool states_do_not_disrupt) {
  std::map<std::string, std::string> annotations;
  if (evictability == Evictability::StatedFree) return annotations;
  if (evictability != Evictability::StatedPinned) annotations.emplace(kSafeToEvict, "false");
  if (!states_do_not_disrupt) {
    annotations.emplace(kDoNotDisrupt, "true");
    annotations.emplace(kGangMarker, "true");
  }
  return annotations;
}

}  // namespace muster::dialects
