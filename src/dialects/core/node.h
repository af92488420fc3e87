#pragma once

#include <string>

#include "dialects/autoscaling/markers.h"
#include "dialects/core/node_conditions.h"
#include "dialects/object_meta.h"
#include "dialects/telemetry/readings.h"
#include "formats/value.h"
#include "model/node.h"

namespace muster::dialects {

struct NodeObject {
  ObjectMeta metadata;
  Node node = {};  // has no capacity if there is an error
  std::vector<std::string> policy_labels = {};
  NodeMarkers markers = {};
  NodeConditions conditions = {};
  Amount accelerator_capacity = 0;                    // including unhealthy devices
  std::map<std::string, MetricSamples> metrics = {};  // from a simulated node's annotation
  std::string partial_error = {};  // in the cards or metrics, which are then ignored
  std::string error = {};
};

NodeObject decode_node(const formats::Value& object);

}  // namespace muster::dialects
