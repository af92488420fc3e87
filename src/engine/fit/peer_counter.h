#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "engine/fit/label_domains.h"
#include "engine/ledger/census.h"

namespace muster::engine {

// A tally summed by domain, which follows the members of one gang as they are tried.
class PeerCounter {
 public:
  // Only the nodes flagged in `counted` take part; all of them when it is empty.
  PeerCounter(std::shared_ptr<const LabelDomains> domains, const Tally& tally,
              std::vector<bool> counted = {});

  void adjust(NodeId node, int32_t change);

  uint32_t domain_of(NodeId node) const { return domains_->of_node[node]; }
  uint32_t domain_limit() const { return domains_->count; }
  // The node must have a domain.
  int32_t around(NodeId node) const { return pods_[domain_of(node)]; }
  int32_t total() const { return total_; }
  // The smallest count among the domains of the flagged nodes; 0 with fewer than `min_domains`.
  int32_t least(int min_domains) const;

 private:
  std::shared_ptr<const LabelDomains> domains_;
  std::vector<bool> counted_;
  std::vector<int32_t> pods_;
  int32_t total_ = 0;
  int32_t counted_domains_ = 0;
  std::map<int32_t, int32_t> domains_by_count_;
};

}  // namespace muster::engine
