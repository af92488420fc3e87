#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "sim/api_server/fake_api_server.h"

namespace muster::sim {

// Stands in for the pod webhooks of JobSet and LeaderWorkerSet. They add the group's labels, a
// leader's affinity and anti-affinity, and a follower's node selector for its leader's domain.
class FakeExclusiveWebhooks final : public Watcher {
 public:
  explicit FakeExclusiveWebhooks(FakeApiServer& server);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Mutates a pod before its creation. Returns false, refusing the pod, for a follower whose leader
  // has no node.
  bool admit(const dialects::FrameworkJob& framework, const dialects::Role& role, int position,
             dialects::Pod& pod) const;

 private:
  struct Leader {
    std::string uid;
    std::string node;
  };

  void track_leader(const dialects::Object& object, bool exists);
  bool follow_leader(const std::string& group, const std::string& level, dialects::Pod& pod,
                     PodShape& shape) const;

  const FakeApiServer& server_;
  absl::flat_hash_map<std::string, Leader> leaders_;  // the bound leaders, by group key
};

}  // namespace muster::sim
