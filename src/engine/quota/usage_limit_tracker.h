#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "engine/quota/quota_forest.h"
#include "engine/refusal.h"

namespace muster::engine {

// Tracks the usage under each UsageLimit.
class UsageLimitTracker {
 public:
  void count(const UsageLimits& limits, const Charges& charges, const QuotaForest& quotas,
             int sign);
  // The first limit that these charges would exceed.
  std::optional<LimitExceeded> check(const UsageLimits& limits, const Charges& charges,
                                     const QuotaForest& quotas) const;
  // The largest fraction of any cluster resource that is in use under the limit.
  double share(const std::string& limit, const QuotaForest& quotas) const;

 private:
  struct Use {
    std::map<std::string, Amount> amounts;
    absl::flat_hash_map<std::string, int> applications;  // each with its number of workloads
  };

  absl::flat_hash_map<std::string, Use> uses_;
};

}  // namespace muster::engine
