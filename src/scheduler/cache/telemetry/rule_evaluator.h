#pragma once

#include <map>
#include <string>
#include <vector>

#include "dialects/telemetry/policy.h"
#include "engine/ledger/ledger.h"
#include "scheduler/cache/telemetry/metric_cache.h"

namespace muster::cache {

// One strategy, held against the values of the moment. A rule is violated if any card's value does.
class RuleEvaluator {
 public:
  struct Result {
    const dialects::MetricRule* violated = nullptr;  // the first, if the whole strategy is
    double value = 0;
    const dialects::MetricRule* unknown = nullptr;  // one that has no value, and could decide
    bool has_no_data = false;                       // no rule has a value
  };

  RuleEvaluator(const dialects::PolicyStrategy& strategy, const MetricCache& metric_cache,
                const engine::Ledger& ledger);

  Result evaluate(engine::NodeId node) const;
  // For a node that violates the strategy. The keys have no prefix yet.
  std::map<std::string, std::string> labels_for(const std::string& node) const;

 private:
  // A bit for each rule.
  struct RuleBits {
    uint64_t known = 0;
    uint64_t violated = 0;
    double value = 0;  // of the first that is violated
  };

  const dialects::PolicyStrategy& strategy_;
  std::vector<const MetricCache::Table*> tables_;  // by rule
  std::vector<RuleBits> bits_;                     // by node
};

}  // namespace muster::cache
