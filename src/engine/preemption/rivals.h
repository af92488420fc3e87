#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/fit/label_domains.h"
#include "engine/placement/request.h"

namespace muster::engine {

// The pods with which an exclusive topology, theirs or its own, forbids a request to share a
// domain. They are in its way from every node of that domain, however much room is left.
class Rivals {
 public:
  Rivals(const Ledger& ledger, LabelDomainCache& labels, const Request& request);

  // False for most requests.
  bool may_exist() const { return !levels_.empty(); }

  // From now on, only the domains of these nodes count.
  void keep_to(const NodeSet& nodes);
  bool is_in_the_way(NodeId node, const PodProfile& pod) const;
  std::vector<SlotId> slots_in_the_way() const;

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
