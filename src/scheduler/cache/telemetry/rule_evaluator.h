#pragma once

#include <map>
#include <string>
#include <vector>

#include "dialects/telemetry/policy.h"
#include "engine/ledger/ledger.h"
#include "scheduler/cache/telemetry/metric_cache.h"

namespace muster::cache {

// Evaluates one strategy of a policy against the current metric values. A node violates a rule if
// the value of any of its cards does.
class RuleEvaluator {
 public:
  struct Result {
    // The first such rule, if the strategy is violated.
    const dialects::MetricRule* violated = nullptr;
    double value = 0;
    // A rule without a value, which could decide the result.
    const dialects::MetricRule* unknown = nullptr;
    bool has_no_data = false;  // no rule has a value
  };

  RuleEvaluator(const dialects::PolicyStrategy& strategy, const MetricCache& metric_cache,
                const engine::Ledger& ledger);

  Result evaluate(engine::NodeId node) const;
  // The labels for a node that violates the strategy. Their keys have no prefix yet.
  std::map<std::string, std::string> labels_for(const std::string& node) const;

 private:
  // One bit for each rule.
  struct RuleBits {
    uint64_t known = 0;
    uint64_t violated = 0;
    double value = 0;  // of the first violated rule
  };

  const dialects::PolicyStrategy& strategy_;
  std::vector<const MetricCache::Table*> tables_;  // by rule
  std::vector<RuleBits> bits_;                     // by node
};

}  // namespace muster::cache
