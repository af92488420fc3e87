// Converts Kueue's tree, in which a cohort's quota adds to its children's, to the engine's forest.
#include <algorithm>
#include <ranges>

#include "dialects/kueue/queues.h"

namespace muster::dialects {
namespace {

using Pool = std::pair<std::string, std::string>;  // flavor and resource

struct TreeNode {
  Queue queue;
  const QuotaSpec* spec = nullptr;   // null for a cohort without a usable object
  std::map<Pool, Amount> lent = {};  // by its children
};

void fill_quotas(TreeNode& node) {
  std::map<Pool, Quota> quotas;
  for (const auto& [pool, amount] : node.lent) quotas[pool] = {pool.first, pool.second, 0, amount};
  const QuotaSpec none;
  const QuotaSpec& spec = node.spec ? *node.spec : none;
  for (const FlavorQuota& flavor_quota : spec.quotas) {
    const Pool pool(flavor_quota.flavor, flavor_quota.resource);
    Quota& quota = quotas.try_emplace(pool, Quota{pool.first, pool.second}).first->second;
    quota.nominal = std::min(quota.nominal + flavor_quota.nominal, kMaxAmount);
    if (node.queue.parent.empty()) continue;
    if (flavor_quota.lending_limit)
      quota.guaranteed = std::max<Amount>(0, quota.nominal - *flavor_quota.lending_limit);
    if (flavor_quota.borrowing_limit) quota.max = quota.nominal + *flavor_quota.borrowing_limit;
  }
  for (auto& [pool, quota] : quotas) node.queue.quotas.push_back(std::move(quota));
  node.queue.weight = spec.weight;
}

Queue leaf_for(const ClusterQueue& queue) {
  const ClusterQueue::Spec& spec = queue.spec;
  return {.name = queue.metadata.name,
          .groups = spec.quota.groups,
          .strict = spec.strict,
          .by_past_usage = spec.by_past_usage,
          .preemption = spec.preemption,
          .fungibility = spec.fungibility,
          .ignores_uncovered = spec.is_elastic_quota};
}

}  // namespace

// A queue that is invalid or under a cycle becomes a root, so that its running work continues
// without affecting other queues.
QueueForest KueueQueues::build_tree() const {
  std::map<std::pair<size_t, std::string>, TreeNode> nodes;  // by depth and name
  // Adds the cohort and its ancestors, and returns the depth of its children.
  const auto add_cohort = [&](const std::string& name) {
    std::string parent;
    size_t depth = 0;
    const std::vector<std::string> ancestors = ancestry(name).value_or(std::vector<std::string>());
    for (const std::string& cohort : ancestors | std::views::reverse) {
      const auto known = cohorts.find(cohort);
      const bool has_spec = known != cohorts.end() && known->second.error.empty();
      nodes[{depth++, cohort_name(cohort)}] = {{cohort_name(cohort), parent},
                                               has_spec ? &known->second.spec : nullptr};
      parent = cohort_name(cohort);
    }
    return depth;
  };
  for (const auto& [name, cohort] : cohorts) add_cohort(name);
  for (const auto& [name, queue] : cluster_queues) {
    const bool is_valid = queue.error.empty();
    const size_t depth = is_valid ? add_cohort(queue.spec.quota.cohort) : 0;
    TreeNode& leaf =
        nodes[{depth, name}] = {leaf_for(queue), is_valid ? &queue.spec.quota : nullptr};
    if (depth > 0) leaf.queue.parent = cohort_name(queue.spec.quota.cohort);
  }

  for (auto& [place, node] : nodes | std::views::reverse) {
    fill_quotas(node);
    if (node.queue.parent.empty()) continue;
    for (const Quota& quota : node.queue.quotas) {
      Amount& lent =
          nodes.at({place.first - 1, node.queue.parent}).lent[{quota.flavor, quota.resource}];
      lent = std::min(lent + quota.nominal - quota.guaranteed, kMaxAmount);
    }
  }
  QueueForest forest;
  for (auto& [place, node] : nodes) forest.queues.push_back(std::move(node.queue));
  for (const auto& [name, flavor] : flavors) forest.flavors.push_back(flavor.flavor);
  return forest;
}

}  // namespace muster::dialects
