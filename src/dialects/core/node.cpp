#include "dialects/core/node.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "dialects/devices/cards.h"
#include "dialects/fields.h"
#include "dialects/telemetry/policy.h"
#include "dialects/telemetry/readings.h"

namespace muster::dialects {
namespace {

using formats::Value;

std::vector<Taint> taints_of(const Value& object) {
  std::vector<Taint> taints = decode_taints(object["spec"]["taints"]);
  // The node lifecycle controller adds these taints too, but only after a delay.
  const auto imply = [&](std::string_view key) {
    const Taint taint{std::string(key)};
    if (std::ranges::count(taints, taint) == 0) taints.push_back(taint);
  };
  if (object["spec"]["unschedulable"].boolean().value_or(false)) imply(kCordonTaint);
  const std::string ready = find_condition(object["status"], "Ready")["status"].text();
  if (equals_ignoring_case(ready, "False")) imply(kNotReadyTaint);
  if (equals_ignoring_case(ready, "Unknown")) imply(kUnreachableTaint);
  return taints;
}

}  // namespace

NodeObject decode_node(const Value& object) {
  NodeObject decoded{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  Node& node = decoded.node;
  node.name = decoded.metadata.name;
  capture_error(decoded.error, [&] {
    node.labels = decode_labels(object["metadata"]["labels"]);
    node.taints = taints_of(object);
    decoded.markers = decode_node_markers(object);
    decoded.conditions = decode_node_conditions(object);
    decoded.accelerator_capacity = decode_resources(object["status"]["capacity"]).accelerators();
    const Value allocatable = object["status"]["allocatable"];
    node.allocatable = decode_resources(allocatable ? allocatable : object["status"]["capacity"]);
  });
  capture_error(decoded.partial_error, [&] {
    if (Devices cards = decode_cards(object, node); !cards.all.empty())
      node.devices = CopyOnWrite(std::move(cards));
  });
  capture_error(decoded.partial_error, [&] {
    const Value annotations = object["metadata"]["annotations"];
    decoded.policy_labels =
        absl::StrSplit(annotations[kPolicyLabelsAnnotation].text(), ',', absl::SkipEmpty());
    const Value metrics = annotations["muster.dev/metrics"];
    if (metrics)
      decoded.metrics =
          decode_stated_metrics(metrics.is_object() ? metrics.json() : metrics.text());
  });
  return decoded;
}

}  // namespace muster::dialects
