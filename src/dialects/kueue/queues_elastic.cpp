// Represents ElasticQuotas as one cohort of ClusterQueues that exist only in memory.
#include <fmt/format.h>

#include "dialects/kueue/queues.h"

namespace muster::dialects {
namespace {

// A resource that no minimum names has nothing to lend, and only its maximum counts.
FlavorQuota flavor_quota_for(const ElasticQuota& quota, const std::string& resource,
                             bool is_shared) {
  const auto least = quota.min.find(resource);
  const auto most = quota.max.find(resource);
  FlavorQuota flavor_quota{std::string(kElasticQueue), resource,
                           least == quota.min.end() ? 0 : least->second};
  if (!is_shared) {
    flavor_quota.nominal = most == quota.max.end() ? kMaxAmount : most->second;
    flavor_quota.lending_limit = flavor_quota.borrowing_limit = 0;
  } else if (most != quota.max.end()) {
    flavor_quota.borrowing_limit = most->second - flavor_quota.nominal;
  }
  return flavor_quota;
}

ClusterQueue queue_for(const ElasticQuota& quota, const std::map<std::string, bool>& resources) {
  const std::string flavor(kElasticQueue);
  ClusterQueue queue{{.name = fmt::format("{}.{}", kElasticQueue, quota.metadata.ns)}};
  queue.error = quota.error;
  ClusterQueue::Spec& spec = queue.spec;
  spec.quota = {flavor, {{{}, {flavor}}}};
  for (const auto& [resource, is_shared] : resources) {
    spec.quota.groups[0].resources.push_back(resource);
    spec.quota.quotas.push_back(flavor_quota_for(quota, resource, is_shared));
  }
  spec.namespaces = {{std::string(kNamespaceNameLabel), Operator::In, {quota.metadata.ns}}};
  spec.preemption = {PreemptionPolicy::Scope::LowerPriority, PreemptionPolicy::Scope::Any};
  spec.is_elastic_quota = true;
  return queue;
}

}  // namespace

const ElasticQuota* KueueQueues::elastic_quota(const std::string& ns) const {
  if (elastic_quotas_.empty()) return nullptr;
  const auto first = elastic_quotas_.lower_bound(ns + '/');
  return first != elastic_quotas_.end() && first->second.metadata.ns == ns ? &first->second
                                                                           : nullptr;
}

void KueueQueues::add_elastic_quota_queues() {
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
    if (&quota != elastic_quota(quota.metadata.ns)) continue;
    ClusterQueue queue = queue_for(quota, resources);
    LocalQueue local{{quota.metadata.ns, name}, {queue.metadata.name}};
    local_queues.try_emplace(local.metadata.key(), local);
    cluster_queues.try_emplace(local.spec.cluster_queue, std::move(queue));
  }
}

}  // namespace muster::dialects
