#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/volume_controller.h"

namespace muster::sim {

// Stands in for the controller that makes ResourceClaims from templates and frees them again. It
// also runs the controller for PersistentVolumeClaims.
class FakeClaimController final : public Watcher {
 public:
  explicit FakeClaimController(FakeApiServer& cluster) : server_(cluster), volumes_(cluster) {
    cluster.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const;

 private:
  // Returns whether it has made any.
  bool make_claims(const dialects::ObjectMeta& owner, std::vector<dialects::ClaimEntry>& entries,
                   const std::vector<dialects::ClaimEntry>& of_group, const std::string& key);
  void sync(const std::string& key);
  void release(const std::string& uid);

  FakeApiServer& server_;
  FakeVolumeController volumes_;
  std::map<std::string, dialects::ResourceClaimTemplate> templates_;
  std::map<std::string, std::set<std::string>> claims_by_user_;  // by uid
  // Pods and groups, by their keys in the cluster.
  std::set<std::string> to_sync_;
  std::set<std::string> awaiting_templates_;
  std::set<std::string> to_release_;
};

}  // namespace muster::sim
