#include "scheduler/cache/storage_pools.h"

#include <algorithm>

namespace muster::cache {
namespace {

template <typename Map>
void count_in(Map& map, const typename Map::key_type& key,
              const typename Map::mapped_type::value_type& value, int sign) {
  auto& values = map[key];
  if (sign > 0) {
    values.insert(value);
  } else if (values.erase(values.find(value)); values.empty()) {
    map.erase(key);
  }
}

}  // namespace

std::optional<Labels::Entry> StoragePools::only_label_of(const NodeSelector& selector) {
  if (selector.size() != 1 || selector[0].labels.size() != 1 || !selector[0].name.empty())
    return std::nullopt;
  const Requirement& rule = selector[0].labels[0];
  if (rule.op != Operator::In || rule.values.size() != 1) return std::nullopt;
  return Labels::Entry(rule.key, rule.values[0]);
}

void StoragePools::count(const Offer& offer, int sign) {
  largest_before_changes_.try_emplace(offer.pool, largest(offer.pool));
  changed_labels_.insert(offer.node_label);
  count_in(by_node_label_, offer.node_label, {offer.pool, offer.size}, sign);
  count_in(sizes_, offer.pool, offer.size, sign);
}

StoragePools::Changes StoragePools::take_changes() {
  const auto has_changed = [&](const auto& pool) { return largest(pool.first) != pool.second; };
  const bool has_other_largest = std::ranges::any_of(largest_before_changes_, has_changed);
  largest_before_changes_.clear();
  return {std::exchange(changed_labels_, {}), has_other_largest};
}

Labels StoragePools::offered_to(const Labels& node_labels) const {
  if (by_node_label_.empty()) return {};
  std::map<std::string, Amount> sizes;
  for (const Labels::Entry& label : node_labels) {
    const auto offers = by_node_label_.find(label);
    if (offers == by_node_label_.end()) continue;
    for (const auto& [pool, size] : offers->second) sizes[pool] = std::max(sizes[pool], size);
  }
  Labels offered;
  for (const auto& [pool, size] : sizes) offered.set(pool, std::to_string(size));
  return offered;
}

std::optional<NodeTerm> StoragePools::nodes_with(const std::string& pool, Amount size) const {
  if (largest(pool) < size) return std::nullopt;
  return NodeTerm{.storage = {{pool, Operator::Gt, {std::to_string(size - 1)}}}};
}

std::optional<Amount> StoragePools::largest(const std::string& pool) const {
  const auto sizes = sizes_.find(pool);
  return sizes == sizes_.end() ? std::nullopt : std::optional(*sizes->second.rbegin());
}

}  // namespace muster::cache
