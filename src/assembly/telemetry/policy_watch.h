#pragma once

#include <map>
#include <set>
#include <string>

#include "assembly/telemetry/examiner.h"
#include "engine/ledger/ledger.h"
#include "model/advice.h"

namespace muster::assembly {

// The keys of the labels that policies have put on each node.
using WrittenLabels = std::map<std::string, std::vector<std::string>>;

// One policy, and what it has seen of each node lately.
class PolicyWatch {
 public:
  struct Scene {
    const Gauges& gauges;
    const engine::Ledger& ledger;
    const WrittenLabels& written;
    Time now;
  };

  struct HeldLabel {
    std::string value;
    Time lapses = kNever;
  };

  using HeldLabels = std::map<std::string, HeldLabel>;

  // Returns whether it must be reviewed.
  bool set(const dialects::TelemetryPolicy& policy, bool is_trusted);
  // Adds the nodes whose labels have changed.
  Advice review(const Scene& scene, std::set<std::string>& relabelled);

  const dialects::TelemetryPolicy& policy() const { return policy_; }
  std::set<std::string> metrics() const;
  bool is_trusted() const { return is_trusted_; }
  bool is_cluster_wide() const { return is_trusted_ && policy_.spec.is_cluster_wide; }
  // The nodes that its pods must leave, with the reason for each.
  const std::map<std::string, std::string>& condemned() const { return condemned_; }
  const std::map<std::string, HeldLabels>& labels() const { return labels_; }
  const dialects::TelemetryPolicy::Status& status() const { return status_; }
  bool is_halted() const { return status_.compliance == "Halted"; }
  Time wake() const { return wake_; }

 private:
  // A node that violates `deschedule`, or has until lately.
  struct Suspect {
    const dialects::MetricRule* rule = nullptr;
    double value = 0;
    Time since = kNever;
    Time lapses = kNever;
  };

  const Suspect* follow(const std::string& node, const Examiner::Finding& finding, Time now);
  bool relabel(const Node& node, std::map<std::string, std::string> wanted, bool is_blind,
               const Scene& scene);
  void condemn(int measured, Time now);
  void report(const Gauges& gauges, int violating);

  dialects::TelemetryPolicy policy_;
  bool is_trusted_ = false;
  std::map<std::string, Suspect> suspects_;
  std::map<std::string, HeldLabels> labels_;
  std::map<std::string, std::string> condemned_;
  std::string alert_;
  dialects::TelemetryPolicy::Status status_;
  Time wake_ = kNever;
};

}  // namespace muster::assembly
