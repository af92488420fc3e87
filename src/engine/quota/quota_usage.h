#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/quota/quota_forest.h"
#include "model/workload.h"

namespace muster::engine {

// Everything that one workload is charged.
struct QuotaUsage {
  Charges charges = {};
  // The UsageViews in which the charges count.
  bool is_current = false;
  bool is_after_preemption = false;
  std::string account = {};  // set only in a queue that orders by past usage
  // The total for its pods that do not exist yet.
  std::vector<ResourceQuotaUse> resource_quotas = {};
  Time ends = kNever;
  UsageLimits usage_limits = {};
  bool operator==(const QuotaUsage&) const = default;
};

// What the placeholders that `counts` accepts will take from each ResourceQuota, once their pods
// exist.
std::vector<ResourceQuotaUse> pending_resource_quota_use(
    const Workload& workload, absl::FunctionRef<bool(const Member&)> counts);

}  // namespace muster::engine
