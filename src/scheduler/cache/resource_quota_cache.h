#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/policies.h"
#include "engine/engine.h"

namespace muster::cache {

// The ResourceQuotas, and how much of each the existing pods leave. The usage is counted here
// because a ResourceQuota's status lags behind the pods.
class ResourceQuotaCache {
 public:
  // Both return whether the limits have changed. The caller must then call `reset_usage`, and count
  // the namespace's pods again.
  bool set(const dialects::ResourceQuota& quota);
  bool remove(const dialects::ObjectMeta& quota);
  void reset_usage(const std::string& ns);

  // A sign of 1 adds the pod's usage, and -1 subtracts it.
  void count(const dialects::Pod& pod, int sign);
  // What one pod of this template takes of each ResourceQuota of the namespace.
  std::vector<ResourceQuotaUse> uses(const std::string& ns,
                                     const dialects::PodTemplate& pods) const;
  // Whether every ResourceQuota of the namespace admits one more such pod.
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
