#pragma once

#include <map>
#include <set>
#include <string>

#include "dialects/core/node.h"
#include "dialects/core/pod.h"
#include "engine/engine.h"
#include "scheduler/cache/telemetry/policy_state.h"

namespace muster::cache {

// Evaluates the telemetry policies against the metrics. The engine receives each policy's result as
// NodeVerdicts under the policy's key.
class TelemetryPolicies {
 public:
  struct Changes {
    std::set<std::string> relabelled = {};  // nodes
    std::set<std::string> evaluated = {};   // policies
  };

  TelemetryPolicies(engine::Engine& engine, const Settings& settings)
      : engine_(engine), settings_(settings) {}

  // Returns whether the set of cluster-wide policies has changed.
  bool set(const dialects::TelemetryPolicy& policy, bool exists);
  void set(const dialects::NodeObject& node, bool exists);
  void set(dialects::MetricReadings readings, Time now);
  Changes recompute(Time now);
  Time next_deadline() const;

  bool applies_to(const dialects::PodTemplate& spec) const;
  // The keys of the policies that the pod obeys.
  std::vector<std::string> policies_for(const dialects::Pod& pod) const;
  const std::set<std::string>& wanted_metrics() const { return wanted_; }
  const std::map<std::string, PolicyState>& policies() const { return policies_; }
  std::map<std::string, std::string> labels_for(const std::string& node) const;
  const WrittenLabels& written() const { return written_; }

 private:
  void list_wanted(Time now);

  engine::Engine& engine_;
  const Settings& settings_;
  MetricCache metric_cache_;
  std::map<std::string, PolicyState> policies_;
  std::set<std::string> cluster_wide_;
  std::set<std::string> wanted_;
  WrittenLabels written_;
  std::set<std::string> dirty_;
  bool wants_changed_ = false;
  uint64_t nodes_revision_ = 0;
  Changes changes_;
};

}  // namespace muster::cache
