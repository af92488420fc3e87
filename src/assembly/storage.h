#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assembly/volume_supply.h"
#include "dialects/pod.h"
#include "model/workload.h"

namespace muster::assembly {

// Claims and volumes, and the pods that name them.
class Storage {
 public:
  // What must follow from the changes since the last call.
  struct News {
    std::set<PodId> users = {};
    std::set<std::string> nodes = {};
    bool all_nodes = false;
  };

  void set(const dialects::Claim& claim, bool exists);
  void set(const dialects::Volume& volume, bool exists);
  void set(const dialects::StorageRule& rule, bool exists);
  void add_user(PodId id, const dialects::Pod& pod);
  void remove_user(PodId id, const dialects::Pod& pod);
  News take_news();

  void furnish(Node& node) const { supply_.furnish(node); }
  // Adds to the pod's shape and labels what its claims demand, or says why it must wait for them.
  std::optional<Blocker> constrain(const dialects::Pod& pod, PodShape& shape, Labels& labels) const;

  // Null if it does not exist.
  const dialects::Claim* claim(const std::string& key) const;
  const VolumeSupply& supply() const { return supply_; }

 private:
  void touch_claim(const std::string& key);
  void forget_if_unused(const std::string& key);
  void take_room(const dialects::Claim& claim, const Resources& requests, PodShape& shape) const;
  // Both return what is wrong, as the end of a sentence about the claim; empty if nothing is.
  std::string reach_volume(const dialects::Claim& claim, PodShape& shape) const;
  std::string await_volume(const dialects::Claim& claim, PodShape& shape, Labels& labels) const;

  VolumeSupply supply_;
  std::map<std::string, dialects::Claim> claims_;
  std::set<std::pair<std::string, std::string>> claims_by_volume_;
  std::set<std::pair<std::string, PodId>> users_by_claim_;
  std::set<std::string> unbound_;
  std::set<std::string> shared_;  // claims that several pods have named
  bool supply_changed_ = false;
  News news_;
};

}  // namespace muster::assembly
