#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/policies.h"
#include "engine/engine.h"

namespace muster::cache {

// ResourceQuotas, and what the pods that exist use of them. It counts for itself, since their
// status lags behind the pods.
class ResourceQuotaCache {
 public:
  // Both return whether it is new or changed. The namespace's pods must then be counted afresh.
  bool set(const dialects::ResourceQuota& quota);
  bool remove(const dialects::ObjectMeta& quota);
  void reset_usage(const std::string& ns);

  // A sign of 1 counts the pod and -1 stops counting it.
  void count(const dialects::Pod& pod, int sign);
  std::vector<ResourceQuotaUse> uses(const std::string& ns,
                                     const dialects::PodTemplate& pods) const;
  bool have_room(const std::string& ns, const dialects::PodTemplate& pod) const;

  void sync_to(engine::Engine& engine);

 private:
  struct Entry {
    dialects::ResourceQuota quota;
    std::map<std::string, Amount> headroom;
  };

  std::map<std::string, std::map<std::string, Entry>> quotas_;  // by namespace and name
  std::set<std::pair<std::string, std::string>> changed_;
};

}  // namespace muster::cache
