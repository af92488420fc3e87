#include "sim/fakes/quota_admission.h"

namespace muster::sim {

bool FakeQuotaAdmission::on_change(const dialects::Object& object, bool exists) {
  if (const auto* pod = std::get_if<dialects::Pod>(&object))
    return namespaces_.contains(pod->metadata.ns) && recount(*pod, exists);
  const auto* quota = std::get_if<dialects::ResourceQuota>(&object);
  if (!quota) return false;
  const std::string& ns = *namespaces_.insert(quota->metadata.ns).first;
  exists ? quotas_.set(*quota) : quotas_.remove(quota->metadata);
  quotas_.reset_usage(ns);
  for (const dialects::Pod* pod : server_.pods_in(ns)) {
    counted_.erase(pod->metadata.key());
    recount(*pod, true);
  }
  return true;
}

bool FakeQuotaAdmission::recount(const dialects::Pod& pod, bool exists) {
  const auto former = counted_.extract(pod.metadata.key());
  if (former) quotas_.count(former.mapped(), -1);
  if (!exists || pod.ended()) return !former.empty();
  quotas_.count(counted_.emplace(pod.metadata.key(), pod).first->second, 1);
  return false;
}

bool FakeQuotaAdmission::admits(const dialects::Pod& pod) const {
  return !namespaces_.contains(pod.metadata.ns) ||
         quotas_.have_room(pod.metadata.ns, server_.admission().with_defaults(pod));
}

}  // namespace muster::sim
