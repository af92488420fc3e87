#pragma once

#include <set>
#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "model/settings.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Follows owner references, name labels and PodGroup links upwards, to find the workload that a pod
// or an owner belongs to. A lookup changes no entry. It records the objects that it consulted in an
// OwnerChain, so that OwnerIndex can repeat the lookup when one of them changes.
class OwnerResolver {
 public:
  OwnerResolver(const Settings& settings, const WorkloadEntryStore& entries);

  // Whether the API server serves this type, spelled as in OwnerReference::kind. A missing owner of
  // a served type is waited for longer.
  void set_served(const std::string& type, bool is_served);

  // The key of the pod's topmost owner or group, or of the pod itself if it has neither.
  WorkloadKey root_of(const dialects::Pod& pod, OwnerChain& chain) const;
  // The topmost owner above `owner`, whose pods have these labels. Null if none is cached.
  const WorkloadEntry* root_above(const dialects::OwnerObject& owner, const Labels& pod_labels,
                                  OwnerChain& chain) const;
  // The key of the entry that a Kueue Workload belongs to: its owner's, if Muster reads that kind.
  WorkloadKey key_of(const dialects::KueueWorkload& workload) const;
  // Whether the group's controller is of a kind that Muster reads, and is not cached.
  bool lacks_controller(const dialects::PodGroup& group) const;

 private:
  // The pod or owner that a lookup starts from.
  struct Origin {
    const std::string& ns;
    const Labels& pod_labels;
    bool is_queued;
  };

  const WorkloadEntry* follow_references(const Origin& origin,
                                         const dialects::OwnerReference& first,
                                         OwnerChain& chain) const;
  const WorkloadEntry* follow_name_labels(const Origin& origin, OwnerChain& chain) const;
  const WorkloadEntry* root_owner_of(const dialects::Pod& pod, OwnerChain& chain) const;
  WorkloadKey root_group_of(const dialects::Pod& pod, OwnerChain& chain) const;
  bool yields_to_group(const WorkloadEntry& owner, const dialects::Pod& pod,
                       const WorkloadKey& group) const;

  const WorkloadEntryStore& entries_;
  dialects::JobKinds kinds_;
  std::vector<const dialects::JobKind*> kinds_found_by_label_;
  std::set<std::string> served_types_;
};

}  // namespace muster::cache
