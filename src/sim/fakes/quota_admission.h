#pragma once

#include <map>
#include <set>
#include <string>

#include "scheduler/cache/resource_quota_cache.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::sim {

// Stands in for the admission plugin that checks a new pod against its namespace's ResourceQuotas.
class FakeQuotaAdmission {
 public:
  explicit FakeQuotaAdmission(const FakeApiServer& server) : server_(server) {}

  // Keeps the usage up to date. Returns whether a pod that was refused might now be admitted.
  bool on_change(const dialects::Object& object, bool exists);
  bool admits(const dialects::Pod& pod) const;

 private:
  bool recount(const dialects::Pod& pod, bool exists);

  const FakeApiServer& server_;
  cache::ResourceQuotaCache quotas_;
  std::set<std::string> namespaces_;              // those that have had a ResourceQuota
  std::map<std::string, dialects::Pod> counted_;  // by key
};

}  // namespace muster::sim
