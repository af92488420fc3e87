#pragma once

#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "model/labels.h"

// Intel's TASPolicy.
namespace muster::dialects {

inline constexpr std::string_view kPolicyLabel = "telemetry-policy";
// The prefix of the label keys that a policy sets. The policy's name follows.
inline constexpr std::string_view kLabelingPrefix = "telemetry.aware.scheduling.";
// On a node: the keys of the labels that policies have set, so that they can be removed again.
inline constexpr std::string_view kPolicyLabelsAnnotation = "muster.dev/policy-labels";
// In a label, this is replaced by each card whose value violates the rule.
inline constexpr std::string_view kCardMark = "{card}";

struct MetricRule {
  enum class Test { LessThan, GreaterThan, Equals };

  std::string metric;
  Test test = Test::Equals;
  int64_t target = 0;
  std::vector<Labels::Entry> labels = {};

  bool is_violated_by(double value) const {
    const auto limit = static_cast<double>(target);
    return test == Test::Equals ? value == limit : is_worse(value, limit);
  }
  // Whether `value` lies beyond `other` in the direction that violates the rule.
  bool is_worse(double value, double other) const {
    return (test == Test::GreaterThan && value > other) ||
           (test == Test::LessThan && value < other);
  }
  std::string text() const;
  bool operator==(const MetricRule&) const = default;
};

struct PolicyStrategy {
  std::vector<MetricRule> rules = {};
  bool needs_all = false;

  bool operator==(const PolicyStrategy&) const = default;
};

struct TelemetryPolicy {
  struct Spec {
    PolicyStrategy dont_schedule = {};
    PolicyStrategy schedule_on_metric = {};
    PolicyStrategy deschedule = {};
    PolicyStrategy labeling = {};
    bool unknown_fails = false;
    bool falls_back = false;
    bool is_cluster_wide = false;
    Duration move_after = std::chrono::minutes(5);
    Duration clear_after = std::chrono::minutes(1);  // before a label is removed

    bool operator==(const Spec&) const = default;
  };

  struct Status {
    std::string compliance = {};
    std::string message = {};

    bool operator==(const Status&) const = default;
  };

  ObjectMeta metadata;
  Spec spec = {};  // without the strategies that cannot be read
  Status status = {};
  std::string error = {};
};

// Throws InputError only for an object without a name.
TelemetryPolicy decode_telemetry_policy(const formats::Value& object);

}  // namespace muster::dialects
