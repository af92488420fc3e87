// ElasticQuotas as one cohort of queues, which exist in the book alone.
#include <fmt/format.h>

#include "assembly/queue_book.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// A resource that no minimum names has nothing to lend, and only its maximum counts.
Allowance allowance_for(const ElasticQuota& quota, const std::string& resource, bool is_shared) {
  const auto least = quota.min.find(resource);
  const auto most = quota.max.find(resource);
  Allowance allowance{std::string(kElasticQueue), resource,
                      least == quota.min.end() ? 0 : least->second};
  if (!is_shared) {
    allowance.nominal = most == quota.max.end() ? kMaxAmount : most->second;
    allowance.lending_limit = allowance.borrowing_limit = 0;
  } else if (most != quota.max.end()) {
    allowance.borrowing_limit = most->second - allowance.nominal;
  }
  return allowance;
}

ClusterQueue queue_for(const ElasticQuota& quota, const std::map<std::string, bool>& resources) {
  const std::string flavor(kElasticQueue);
  ClusterQueue queue{{.name = fmt::format("{}.{}", kElasticQueue, quota.metadata.space)}};
  queue.problem = quota.problem;
  ClusterQueue::Spec& spec = queue.spec;
  spec.quota = {flavor, {{{}, {flavor}}}};
  for (const auto& [resource, is_shared] : resources) {
    spec.quota.groups[0].resources.push_back(resource);
    spec.quota.allowances.push_back(allowance_for(quota, resource, is_shared));
  }
  spec.namespaces = {{std::string(kNamespaceNameLabel), Operator::In, {quota.metadata.space}}};
  spec.preemption = {PreemptionPolicy::Reach::LowerPriority, PreemptionPolicy::Reach::Any};
  spec.is_elastic_quota = true;
  return queue;
}

}  // namespace

const ElasticQuota* QueueBook::elastic_quota(const std::string& space) const {
  if (elastic_quotas_.empty()) return nullptr;
  const auto first = elastic_quotas_.lower_bound(space + '/');
  return first != elastic_quotas_.end() && first->second.metadata.space == space ? &first->second
                                                                                 : nullptr;
}

void QueueBook::stand_in_for_elastic_quotas() {
  const std::string name(kElasticQueue);
  std::erase_if(local_queues, [&](const auto& entry) {
    const auto queue = cluster_queues.find(entry.second.spec.cluster_queue);
    return entry.second.metadata.name == name && queue != cluster_queues.end() &&
           queue->second.spec.is_elastic_quota;
  });
  std::erase_if(cluster_queues,
                [](const auto& entry) { return entry.second.spec.is_elastic_quota; });
  if (elastic_quotas_.empty()) return;

  flavors[name] = {{.name = name}, {.name = name, .any_topology = true}};
  std::map<std::string, bool> resources;
  for (const auto& [key, quota] : elastic_quotas_) {
    for (const auto& [resource, amount] : quota.max) resources.try_emplace(resource, false);
    for (const auto& [resource, amount] : quota.min) resources[resource] = true;
  }
  for (const auto& [key, quota] : elastic_quotas_) {
    if (&quota != elastic_quota(quota.metadata.space)) continue;
    ClusterQueue queue = queue_for(quota, resources);
    LocalQueue local{{quota.metadata.space, name}, {queue.metadata.name}};
    local_queues.try_emplace(local.metadata.key(), local);
    cluster_queues.try_emplace(local.spec.cluster_queue, std::move(queue));
  }
}

}  // namespace muster::assembly
