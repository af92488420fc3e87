#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/volume_controller.h"

namespace muster::sim {

// Stands in for Kubernetes' ResourceClaim controller, which creates claims from templates and
// deallocates them when their last user has gone. Also runs the FakeVolumeController.
class FakeClaimController final : public Watcher {
 public:
  explicit FakeClaimController(FakeApiServer& server) : server_(server), volumes_(server) {
    server.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const;

 private:
  // Creates the claims that `entries` lack, except those shared through the PodGroup. Returns
  // whether any was created.
  bool make_claims(const dialects::ObjectMeta& owner, std::vector<dialects::ClaimEntry>& entries,
                   const std::vector<dialects::ClaimEntry>& of_group, const std::string& key);
  void sync(const std::string& key);
  void release(const std::string& uid);

  FakeApiServer& server_;
  FakeVolumeController volumes_;
  std::map<std::string, dialects::ResourceClaimTemplate> templates_;
  // By the uid of a claim's owner or user.
  std::map<std::string, std::set<std::string>> claims_by_user_;
  // The keys of pods and PodGroups that lack claims.
  std::set<std::string> to_sync_;
  std::set<std::string> awaiting_templates_;
  std::set<std::string> to_release_;
};

}  // namespace muster::sim
