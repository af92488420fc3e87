#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/label_domains.h"
#include "engine/ledger/pod_count_index.h"

namespace muster::engine {

// A tally summed by domain, which follows the members of one gang as they are tried.
class DomainPodCounter {
 public:
  // Only the nodes flagged in `counted` take part; all of them when it is empty.
  DomainPodCounter(std::shared_ptr<const LabelDomains> domains, const PodCounts& counts,
                   std::vector<bool> counted = {});

  void adjust(NodeId node, int32_t change);
  // Also counts each of these groups by itself. It is asked about no others.
  void add_groups(const PodCounts& counts, std::vector<ExclusiveGroupId> groups);
  // On top of the above.
  void adjust(ExclusiveGroupId group, NodeId node, int32_t change);

  uint32_t domain_of(NodeId node) const { return domains_->of_node[node]; }
  uint32_t domain_limit() const { return domains_->count; }
  // The node must have a domain.
  int32_t in_domain_of(NodeId node) const { return pods_[domain_of(node)]; }
  int32_t total() const { return total_; }
  int32_t in_domain_of(ExclusiveGroupId group, NodeId node) const {
    return of(group, domain_of(node));
  }
  int32_t total(ExclusiveGroupId group) const { return of(group, kNone); }
  // The smallest count among the domains of the flagged nodes; 0 with fewer than `min_domains`.
  int32_t min_count(int min_domains) const;

 private:
  int32_t of(ExclusiveGroupId group, uint32_t domain) const;

  std::shared_ptr<const LabelDomains> domains_;
  std::vector<bool> counted_;
  std::vector<int32_t> pods_;
  int32_t total_ = 0;
  int32_t counted_domains_ = 0;
  std::map<int32_t, int32_t> domains_by_count_;
  // By group and domain, and under kNone for all domains.
  absl::flat_hash_map<std::pair<ExclusiveGroupId, uint32_t>, int32_t> pods_by_group_;
};

}  // namespace muster::engine
