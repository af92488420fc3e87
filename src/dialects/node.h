#pragma once

#include <string>

#include "dialects/node_conditions.h"
#include "dialects/object.h"
#include "dialects/scaling/markers.h"
#include "dialects/telemetry/readings.h"
#include "model/node.h"
#include "objects/value.h"

namespace muster::dialects {

struct NodeObject {
  ObjectMeta metadata;
  Node node = {};  // offers nothing when there is a problem
  std::vector<std::string> policy_labels = {};
  NodeMarkers markers = {};
  NodeConditions conditions = {};
  Amount accelerator_capacity = 0;              // with those that are unhealthy
  std::map<std::string, MetricSamples> metrics = {};  // as a simulated node states them
  std::string partial_error = {};  // of its cards or its metrics, which are then not used
  std::string error = {};
};

NodeObject decode_node(const objects::Value& object);

}  // namespace muster::dialects
