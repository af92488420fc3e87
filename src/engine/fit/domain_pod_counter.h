#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/label_domains.h"
#include "engine/ledger/pod_count_index.h"

namespace muster::engine {

// PodCounts summed by domain, and adjusted as the members of one gang are tentatively placed.
class DomainPodCounter {
 public:
  // Only the nodes flagged in `counted` take part, or all nodes if it is empty.
  DomainPodCounter(std::shared_ptr<const LabelDomains> domains, const PodCounts& counts,
                   std::vector<bool> counted = {});

  void adjust(NodeId node, int32_t change);
  // Starts a separate count for each of these groups. Only these groups may be queried.
  void add_groups(const PodCounts& counts, std::vector<ExclusiveGroupId> groups);
  // Adjusts a group's separate count. The caller also adjusts the overall count.
  void adjust(ExclusiveGroupId group, NodeId node, int32_t change);

  uint32_t domain_of(NodeId node) const { return domains_->of_node[node]; }
  uint32_t domain_limit() const { return domains_->count; }
  // The pods in the node's domain. The node must have the label.
  int32_t in_domain_of(NodeId node) const { return pods_[domain_of(node)]; }
  int32_t total() const { return total_; }
  int32_t in_domain_of(ExclusiveGroupId group, NodeId node) const {
    return of(group, domain_of(node));
  }
  int32_t total(ExclusiveGroupId group) const { return of(group, kNone); }
  // The smallest count among the domains of the flagged nodes, or 0 if there are fewer than
  // `min_domains` of them.
  int32_t min_count(int min_domains) const;

 private:
  int32_t of(ExclusiveGroupId group, uint32_t domain) const;

  std::shared_ptr<const LabelDomains> domains_;
  std::vector<bool> counted_;
  std::vector<int32_t> pods_;
  int32_t total_ = 0;
  int32_t counted_domains_ = 0;
  std::map<int32_t, int32_t> domains_by_count_;
  // Keyed by group and domain. The domain kNone holds the group's total.
  absl::flat_hash_map<std::pair<ExclusiveGroupId, uint32_t>, int32_t> pods_by_group_;
};

}  // namespace muster::engine
