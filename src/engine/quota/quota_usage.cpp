#include "engine/quota/quota_usage.h"

#include <algorithm>

namespace muster::engine {

std::vector<ResourceQuotaUse> pending_resource_quota_use(
    const Workload& workload, absl::FunctionRef<bool(const Member&)> counts) {
  std::vector<ResourceQuotaUse> sums;
  for (const ResourceQuotaUse& each : workload.queue_binding->resource_quotas) {
    int64_t pods = 0;
    workload.root.for_each_pod_set([&](const Group& pod_set) {
      if (!each.pod_set.empty() && each.pod_set != pod_set.name) return;
      pods += std::ranges::count_if(pod_set.members, [&](const Member& one) {
        return one.pod == PodId::None && counts(one);
      });
    });
    auto sum = std::ranges::find(sums, each.name, &ResourceQuotaUse::name);
    if (sum == sums.end()) sum = sums.insert(sum, {each.name, {}});
    sum->amounts.add(each.amounts.times(pods));
  }
  return sums;
}

}  // namespace muster::engine
