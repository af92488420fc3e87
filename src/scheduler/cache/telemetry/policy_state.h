#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/ledger/ledger.h"
#include "model/node_verdicts.h"
#include "scheduler/cache/telemetry/rule_evaluator.h"

namespace muster::cache {

// By node, the keys of the labels that policies have written to it.
using WrittenLabels = std::map<std::string, std::vector<std::string>>;

// One telemetry policy, with its recent violations and the labels that it wants on each node.
class PolicyState {
 public:
  struct Context {
    const MetricCache& metric_cache;
    const engine::Ledger& ledger;
    const WrittenLabels& written;
    Time now;
  };

  struct HeldLabel {
    std::string value;
    Time expires = kNever;
  };

  using HeldLabels = std::map<std::string, HeldLabel>;

  // Returns whether the policy must be evaluated again.
  bool set(const dialects::TelemetryPolicy& policy, bool is_trusted);
  // Evaluates the policy on every node. Adds to `relabelled` the nodes whose labels have changed.
  NodeVerdicts evaluate(const Context& context, std::set<std::string>& relabelled);

  const dialects::TelemetryPolicy& policy() const { return policy_; }
  std::set<std::string> metrics() const;
  bool is_trusted() const { return is_trusted_; }
  bool is_cluster_wide() const { return is_trusted_ && policy_.spec.is_cluster_wide; }
  // The nodes that the policy's pods must leave, with the reason for each.
  const std::map<std::string, std::string>& nodes_to_drain() const { return nodes_to_drain_; }
  const std::map<std::string, HeldLabels>& labels() const { return labels_; }
  const dialects::TelemetryPolicy::Status& status() const { return status_; }
  bool is_halted() const { return status_.compliance == "Halted"; }
  Time next_deadline() const { return next_deadline_; }

 private:
  // A node's violation of `deschedule`, current or recent.
  struct Violation {
    const dialects::MetricRule* rule = nullptr;
    double value = 0;
    Time since = kNever;
    Time expires = kNever;
  };

  const Violation* sync_violation(const std::string& node, const RuleEvaluator::Result& result,
                                  Time now);
  bool relabel(const Node& node, std::map<std::string, std::string> wanted, bool has_no_data,
               const Context& context);
  void choose_nodes_to_drain(int measured, Time now);
  void update_status(const MetricCache& metric_cache, int violating);

  dialects::TelemetryPolicy policy_;
  bool is_trusted_ = false;
  std::map<std::string, Violation> violations_;
  std::map<std::string, HeldLabels> labels_;
  std::map<std::string, std::string> nodes_to_drain_;
  std::string alert_;
  dialects::TelemetryPolicy::Status status_;
  Time next_deadline_ = kNever;
};

}  // namespace muster::cache
