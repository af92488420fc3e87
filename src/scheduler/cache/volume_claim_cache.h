#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/pod.h"
#include "model/workload.h"
#include "scheduler/cache/pod_or_workload_id.h"
#include "scheduler/cache/volume_cache.h"

namespace muster::cache {

// PersistentVolumeClaims and the pods that use them. Turns a pod's claims into scheduling
// constraints.
class VolumeClaimCache {
 public:
  // The pods and nodes that must be recomputed because of the changes since the last
  // `take_changes`.
  struct Changes {
    std::set<PodOrWorkloadId> users = {};
    std::set<std::string> nodes = {};
    std::set<Labels::Entry> node_labels = {};  // and the nodes that have one of these
    bool all_nodes = false;
  };

  void set(const dialects::PersistentVolumeClaim& claim, bool exists);
  void set(const dialects::PersistentVolume& volume, bool exists);
  void set(const dialects::StorageRule& rule, bool exists);
  void add_user(PodOrWorkloadId id, const dialects::Pod& pod);
  void remove_user(PodOrWorkloadId id, const dialects::Pod& pod);
  Changes take_changes();

  void decorate_node(Node& node) const { volumes_.decorate_node(node); }
  // Adds the constraints of the pod's claims to its shape and labels. Returns why the pod must wait
  // for a claim, if it must.
  std::optional<Blocker> constrain(const dialects::Pod& pod, PodShape& shape, Labels& labels) const;

  // Null if there is no such claim.
  const dialects::PersistentVolumeClaim* claim(const std::string& key) const;
  const VolumeCache& volumes() const { return volumes_; }

 private:
  void mark_users_dirty(const std::string& key);
  void forget_if_unused(const std::string& key);
  void add_requests(const dialects::PersistentVolumeClaim& claim, const Resources& requests,
                    PodShape& shape) const;
  // Both return an error as the end of a sentence about the claim, or an empty string.
  std::string constrain_bound(const dialects::PersistentVolumeClaim& claim, PodShape& shape) const;
  std::string constrain_unbound(const dialects::PersistentVolumeClaim& claim, PodShape& shape,
                                Labels& labels) const;

  VolumeCache volumes_;
  std::map<std::string, dialects::PersistentVolumeClaim> claims_;
  std::set<std::pair<std::string, std::string>> claims_by_volume_;
  std::set<std::pair<std::string, PodOrWorkloadId>> users_by_claim_;
  std::set<std::string> unbound_;
  std::set<std::string> unbound_with_selectors_;
  std::set<std::string> shared_;  // claims that several pods have named
  Changes changes_;
};

}  // namespace muster::cache
