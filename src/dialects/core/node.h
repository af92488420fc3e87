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
  Node node = {};  // offers nothing when there is a problem
  std::vector<std::string> policy_labels = {};
  NodeMarkers markers = {};
  NodeConditions conditions = {};
  Amount accelerator_capacity = 0;                    // with those that are unhealthy
  std::map<std::string, MetricSamples> metrics = {};  // as a simulated node states them
  std::string partial_error = {};  // of its cards or its metrics, which are then not used
  std::string error = {};
};

NodeObject decode_node(const formats::Value& object);

}  // namespace muster::dialects
