#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/fit/label_domains.h"
#include "engine/placement/placement_request.h"

namespace muster::engine {

// The pods with which an exclusive topology, theirs or its own, forbids a request to share a
// domain. They are in its way from every node of that domain, however much room is left.
class ExclusiveConflicts {
 public:
  ExclusiveConflicts(const Ledger& ledger, LabelDomainCache& labels,
                     const PlacementRequest& request);

  // False for most requests.
  bool may_exist() const { return !levels_.empty(); }

  // From now on, only the domains of these nodes count.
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
  std::vector<const PodProfile*> samples_;  // of each pod set, one with terms and one without
  std::vector<Level> levels_;
};

}  // namespace muster::engine
