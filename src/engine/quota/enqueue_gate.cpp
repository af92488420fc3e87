#include "engine/quota/enqueue_gate.h"

#include <algorithm>

namespace muster::engine {

std::optional<EnqueueGate::Shortfall> EnqueueGate::check(const QuotaForest& quotas,
                                                         const std::string& queue,
                                                         const Resources& minimum) const {
  for (const auto& [resource, needed] : minimum) {
    const Amount left = quotas.available(quotas.find(queue), std::string(kAnyFlavor), resource) -
                        set_aside_in(queue, resource);
    if (needed > left) return Shortfall{resource, needed, std::max<Amount>(0, left)};
  }
  return std::nullopt;
}

void EnqueueGate::set_aside(WorkloadId group, const std::string& queue, const Resources& minimum) {
  release(group);
  count(entries_[group] = {queue, minimum}, 1);
}

void EnqueueGate::release(WorkloadId group) {
  if (const auto former = entries_.extract(group)) count(former.mapped(), -1);
}

Amount EnqueueGate::set_aside_in(const std::string& queue, const std::string& resource) const {
  const auto total = totals_.find(queue);
  if (total == totals_.end()) return 0;
  const auto amount = total->second.find(resource);
  return amount == total->second.end() ? 0 : amount->second;
}

void EnqueueGate::count(const Entry& entry, int sign) {
  for (const auto& [resource, amount] : entry.minimum)
    totals_[entry.queue][resource] += sign * amount;
}

}  // namespace muster::engine
