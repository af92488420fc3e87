#include "engine/fit/domain_pod_counter.h"

#include <algorithm>

namespace muster::engine {

DomainPodCounter::DomainPodCounter(std::shared_ptr<const LabelDomains> domains,
                                   const PodCounts& counts,
                                   std::shared_ptr<const SpreadDomains> spread)
    : domains_(std::move(domains)), spread_(std::move(spread)), pods_(domains_->count) {
  if (spread_ && spread_->count > 0) domains_by_count_[0] = spread_->count;
  for (const auto& [node, pods] : counts.pods) adjust(node, pods);
}

void DomainPodCounter::add_groups(const PodCounts& counts, std::vector<ExclusiveGroupId> groups) {
  std::ranges::sort(groups);
  for (const auto& [place, pods] : counts.pods_by_group) {
    const auto [node, group] = place;
    if (std::ranges::binary_search(groups, group)) adjust(group, node, pods);
  }
}

void DomainPodCounter::adjust(NodeId node, int32_t change) {
  if (domain_of(node) == kNone || (spread_ && !spread_->has_node[node])) return;
  int32_t& pods = pods_[domain_of(node)];
  if (spread_) {
    if (--domains_by_count_[pods] == 0) domains_by_count_.erase(pods);
    ++domains_by_count_[pods + change];
  }
  pods += change;
  total_ += change;
  max_count_ = std::max(max_count_, pods);
}

void DomainPodCounter::adjust(ExclusiveGroupId group, NodeId node, int32_t change) {
  if (domain_of(node) == kNone) return;
  pods_by_group_[{group, domain_of(node)}] += change;
  pods_by_group_[{group, kNone}] += change;
}

int32_t DomainPodCounter::of(ExclusiveGroupId group, uint32_t domain) const {
  if (pods_by_group_.empty()) return 0;
  const auto known = pods_by_group_.find({group, domain});
  return known == pods_by_group_.end() ? 0 : known->second;
}

int32_t DomainPodCounter::min_count(int min_domains) const {
  return spread_->count < std::max(1, min_domains) ? 0 : domains_by_count_.begin()->first;
}

}  // namespace muster::engine
