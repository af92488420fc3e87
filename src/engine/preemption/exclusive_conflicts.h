#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/fit/label_domain_cache.h"
#include "engine/placement/placement_request.h"

namespace muster::engine {

// Finds the pods with which a request may not share a domain, by its own exclusive topology or by
// theirs. Such a pod blocks every node of its domain, however much capacity is free.
class ExclusiveConflicts {
 public:
  ExclusiveConflicts(const Ledger& ledger, LabelDomainCache& labels,
                     const PlacementRequest& request);

  // False for most requests.
  bool may_exist() const { return !levels_.empty(); }

  // Limits later queries to the domains of these nodes.
  void restrict_to(const NodeSet& nodes);
  bool conflicts(NodeId node, const PodProfile& pod) const;
  std::vector<SlotId> conflicting_slots() const;

 private:
  struct Level {
    std::string key;
    std::shared_ptr<const LabelDomains> domains;
    std::vector<bool> is_wanted = {};  // by domain

    bool wants(NodeId node) const;
  };

  void add_level(LabelDomainCache& labels, const std::string& key);

  const Ledger& ledger_;
  // From each pod set, one pod with an exclusive topology and one without.
  std::vector<const PodProfile*> samples_;
  std::vector<Level> levels_;
};

}  // namespace muster::engine
