#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "engine/fit/label_domains.h"
#include "engine/fit/spread_domains.h"
#include "engine/ledger/pod_count_index.h"

namespace muster::engine {

// PodCounts summed by domain, and adjusted as the members of one gang are tentatively placed.
class DomainPodCounter {
 public:
  // Only the nodes in `spread` take part, or all nodes if it is null.
  DomainPodCounter(std::shared_ptr<const LabelDomains> domains, const PodCounts& counts,
                   std::shared_ptr<const SpreadDomains> spread = nullptr);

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
  // At least as many as any one domain has.
  int32_t max_count() const { return max_count_; }
  // The smallest count among the domains of `spread`, or 0 if there are fewer than `min_domains` of
  // them.
  int32_t min_count(int min_domains) const;
  // Whether every domain of the label has a node in `spread`.
  bool covers_all_domains() const { return std::cmp_equal(spread_->count, domains_->count); }

 private:
  int32_t of(ExclusiveGroupId group, uint32_t domain) const;

  std::shared_ptr<const LabelDomains> domains_;
  std::shared_ptr<const SpreadDomains> spread_;
  std::vector<int32_t> pods_;
  int32_t total_ = 0;
  int32_t max_count_ = 0;
  absl::btree_map<int32_t, int32_t> domains_by_count_;
  // Keyed by group and domain. The domain kNone holds the group's total.
  absl::flat_hash_map<std::pair<ExclusiveGroupId, uint32_t>, int32_t> pods_by_group_;
};

}  // namespace muster::engine
