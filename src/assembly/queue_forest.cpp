// Kueue's tree, in which a cohort's quota comes on top of its children's, as the engine's.
#include <algorithm>
#include <ranges>

#include "assembly/queue_book.h"

namespace muster::assembly {
namespace {

using dialects::QuotaSpec;
using Pool = std::pair<std::string, std::string>;  // flavor and resource

struct Sapling {
  Queue queue;
  const QuotaSpec* spec =
      nullptr;  // null for a cohort that has no object, or none that can be used
  std::map<Pool, Amount> lent = {};  // by its children
};

void fill_quotas(Sapling& sapling) {
  std::map<Pool, Quota> quotas;
  for (const auto& [pool, amount] : sapling.lent)
    quotas[pool] = {pool.first, pool.second, 0, amount};
  const QuotaSpec none;
  const QuotaSpec& spec = sapling.spec ? *sapling.spec : none;
  for (const dialects::Allowance& allowance : spec.allowances) {
    const Pool pool(allowance.flavor, allowance.resource);
    Quota& quota = quotas.try_emplace(pool, Quota{pool.first, pool.second}).first->second;
    quota.entitled = std::min(quota.entitled + allowance.nominal, kMaxAmount);
    if (sapling.queue.parent.empty()) continue;
    if (allowance.lending_limit)
      quota.kept = std::max<Amount>(0, quota.entitled - *allowance.lending_limit);
    if (allowance.borrowing_limit) quota.ceiling = quota.entitled + *allowance.borrowing_limit;
  }
  for (auto& [pool, quota] : quotas) sapling.queue.quotas.push_back(std::move(quota));
  sapling.queue.weight = spec.weight;
}

Queue leaf_for(const dialects::ClusterQueue& queue) {
  const dialects::ClusterQueue::Spec& spec = queue.spec;
  return {.name = queue.metadata.name,
          .groups = spec.quota.groups,
          .strict = spec.strict,
          .by_past_usage = spec.by_past_usage,
          .preemption = spec.preemption,
          .fungibility = spec.fungibility,
          .ignores_uncovered = spec.is_elastic_quota};
}

}  // namespace

// A queue that cannot be read, or is under a cycle, stands alone: its work runs on and harms
// nobody.
QueueForest QueueBook::plant() const {
  std::map<std::pair<size_t, std::string>, Sapling> saplings;  // by depth and name
  // Returns the depth of what is below the cohort.
  const auto plant_cohort = [&](const std::string& name) {
    std::string parent;
    size_t depth = 0;
    const std::vector<std::string> line = ancestry(name).value_or(std::vector<std::string>());
    for (const std::string& cohort : line | std::views::reverse) {
      const auto known = cohorts.find(cohort);
      const bool has_spec = known != cohorts.end() && known->second.problem.empty();
      saplings[{depth++, cohort_name(cohort)}] = {{cohort_name(cohort), parent},
                                                  has_spec ? &known->second.spec : nullptr};
      parent = cohort_name(cohort);
    }
    return depth;
  };
  for (const auto& [name, cohort] : cohorts) plant_cohort(name);
  for (const auto& [name, queue] : cluster_queues) {
    const bool sound = queue.problem.empty();
    const size_t depth = sound ? plant_cohort(queue.spec.quota.cohort) : 0;
    Sapling& leaf =
        saplings[{depth, name}] = {leaf_for(queue), sound ? &queue.spec.quota : nullptr};
    if (depth > 0) leaf.queue.parent = cohort_name(queue.spec.quota.cohort);
  }

  for (auto& [place, sapling] : saplings | std::views::reverse) {
    fill_quotas(sapling);
    if (sapling.queue.parent.empty()) continue;
    for (const Quota& quota : sapling.queue.quotas) {
      Amount& lent =
          saplings.at({place.first - 1, sapling.queue.parent}).lent[{quota.flavor, quota.resource}];
      lent = std::min(lent + quota.entitled - quota.kept, kMaxAmount);
    }
  }
  QueueForest forest;
  for (auto& [place, sapling] : saplings) forest.queues.push_back(std::move(sapling.queue));
  for (const auto& [name, flavor] : flavors) forest.flavors.push_back(flavor.flavor);
  return forest;
}

}  // namespace muster::assembly
