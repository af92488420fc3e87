#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/cluster.h"

namespace muster::sim {

// Stands in for the controller that makes ResourceClaims from templates and frees them again, for
// the one that binds volumes, and for provisioners, which take no time.
class ClaimController final : public Watcher {
 public:
  explicit ClaimController(Cluster& cluster) : cluster_(cluster) { cluster.add_watcher(*this); }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time wake() const;

 private:
  // Returns whether it has made any.
  bool make_claims(const dialects::Metadata& owner, std::vector<dialects::ClaimEntry>& entries,
                   const std::vector<dialects::ClaimEntry>& of_group, const std::string& key);
  void serve(const std::string& key);
  void release(const std::string& uid);
  void bind(const std::string& key, const std::string& volume);

  Cluster& cluster_;
  std::map<std::string, dialects::ClaimTemplate> templates_;
  std::map<std::string, std::set<std::string>> claims_by_user_;  // by uid
  // Pods and groups, by their keys in the cluster.
  std::set<std::string> to_serve_;
  std::set<std::string> lack_templates_;
  std::set<std::string> to_release_;
  std::map<std::string, std::string> to_bind_;  // claims, with their volume if they have one
};

}  // namespace muster::sim
