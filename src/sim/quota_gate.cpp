#include "sim/quota_gate.h"

namespace muster::sim {

bool QuotaGate::follow(const dialects::Object& object, bool exists) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object))
    return spaces_.contains(pod->metadata.space) && recount(*pod, exists);
  const auto* quota = std::get_if<dialects::ResourceQuota>(&object);
  if (!quota) return false;
  const std::string& space = *spaces_.insert(quota->metadata.space).first;
  exists ? caps_.set(*quota) : caps_.remove(quota->metadata);
  caps_.forget_pods(space);
  for (const dialects::Pod* pod : cluster_.pods_in(space)) {
    counted_.erase(pod->metadata.key());
    recount(*pod, true);
  }
  return true;
}

bool QuotaGate::recount(const dialects::Pod& pod, bool exists) {
  const auto former = counted_.extract(pod.metadata.key());
  if (former) caps_.count(former.mapped(), -1);
  if (!exists || pod.ended()) return !former.empty();
  caps_.count(counted_.emplace(pod.metadata.key(), pod).first->second, 1);
  return false;
}

bool QuotaGate::admits(const dialects::Pod& pod) const {
  return !spaces_.contains(pod.metadata.space) ||
         caps_.have_room(pod.metadata.space, cluster_.with_defaults(pod));
}

}  // namespace muster::sim
