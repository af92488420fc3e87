#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "dialects/pod.h"
#include "dialects/storage.h"
#include "model/workload.h"

namespace muster::assembly {

// Claims and volumes, and the pods that name them.
class Storage {
 public:
  // These return the pods that are concerned.
  std::vector<PodId> set(dialects::Claim claim);
  std::vector<PodId> set(dialects::Volume volume);
  std::vector<PodId> remove(const dialects::Claim& claim);
  std::vector<PodId> remove(const dialects::Volume& volume);

  void add_user(PodId id, const dialects::Pod& pod);
  void remove_user(PodId id, const dialects::Pod& pod);

  // Adds to the pod's shape and labels what its claims demand, or says why it must wait for them.
  std::optional<Blocker> constrain(const dialects::Pod& pod, PodShape& shape, Labels& labels) const;

 private:
  std::vector<PodId> users_of_claim(const std::string& key) const;
  std::vector<PodId> users_of_volume(const std::string& name) const;
  // What is wrong, as the end of a sentence about the claim; empty if nothing is.
  std::string fault_of(const dialects::Claim& claim) const;

  std::map<std::string, dialects::Claim> claims_;
  std::map<std::string, dialects::Volume> volumes_;
  std::set<std::pair<std::string, std::string>> claims_by_volume_;
  std::set<std::pair<std::string, PodId>> users_by_claim_;
};

}  // namespace muster::assembly
