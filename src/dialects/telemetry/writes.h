#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/object_meta.h"
#include "dialects/telemetry/policy.h"
#include "dialects/write_context.h"

// The writes that telemetry policies cause. dialects/writes.h has the rules that all writes follow.
namespace muster::dialects {

// Sets the labels that policies put on the node of this name, at any version. Their keys are listed
// in an annotation, so that the labels can be removed later.
struct LabelNode {
  static constexpr std::string_view kMetricLabel = "label_node";

  ObjectMeta object;
  std::map<std::string, std::string> labels = {};  // all of them, changed or not
  std::vector<std::string> removed = {};
};

// Sets the status of a TASPolicy, at any version.
struct SetPolicyStatus {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  TelemetryPolicy::Status status;
};

Requests encode(const LabelNode& change, const WriteContext& context);
Requests encode(const SetPolicyStatus& change, const WriteContext& context);

}  // namespace muster::dialects
