#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"

namespace muster::engine {

// What is on each tab.
class UsageLimitTracker {
 public:
  void count(const UsageLimits& limits, const Charges& charges, const QuotaForest& quotas,
             int sign);
  // The first limit that these charges would pass.
  std::optional<LimitExceeded> check(const UsageLimits& limits, const Charges& charges,
                                     const QuotaForest& quotas) const;
  // The largest part of any of the cluster's resources that is on the tab.
  double share(const std::string& limit, const QuotaForest& quotas) const;

 private:
  struct Use {
    std::map<std::string, Amount> amounts;
    absl::flat_hash_map<std::string, int> applications;  // with their numbers of workloads
  };

  absl::flat_hash_map<std::string, Use> usages_;
};

}  // namespace muster::engine
