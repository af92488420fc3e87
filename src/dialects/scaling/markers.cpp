#include "dialects/scaling/markers.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "dialects/fields.h"

namespace muster::dialects {

using objects::Value;

NodeMarkers decode_node_markers(const Value& node) {
  const Value annotations = node["metadata"]["annotations"];
  const std::vector<Value> taints = node["spec"]["taints"].items();
  NodeMarkers markers{
      .provider_id = node["spec"]["providerID"].text(),
      .machine = annotations["cluster.x-k8s.io/machine"].text(),
      .is_kept = equals_ignoring_case(annotations[kScaleDownDisabled].text(), "true"),
      .is_kept_by_us = static_cast<bool>(annotations[kKeptAnnotation]),
      .has_taints = !taints.empty()};
  for (size_t index = 0; index < taints.size(); ++index) {
    if (taints[index]["key"].text() == kLeavingTaint) markers.leaving_at = index;
  }
  return markers;
}

Mobility decode_mobility(const Value& pod) {
  const Value annotations = pod["metadata"]["annotations"];
  if (const Value stated = annotations[kSafeToEvict])
    return equals_ignoring_case(stated.text(), "true") ? Mobility::StatedFree
                                                       : Mobility::StatedPinned;
  const auto would_be_lost = [&](const Value& volume) {
    const Value folder = volume["emptyDir"];
    if (!volume["hostPath"] && (!folder || equals_ignoring_case(folder["medium"].text(), "Memory")))
      return false;
    const std::vector<std::string> exempt = absl::StrSplit(
        annotations["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"].text(),
        absl::ByAnyChar(", "));
    return std::ranges::count(exempt, volume["name"].text()) == 0;
  };
  return std::ranges::any_of(pod["spec"]["volumes"].items(), would_be_lost) ? Mobility::HasLocalData
                                                                            : Mobility::Free;
}

}  // namespace muster::dialects
