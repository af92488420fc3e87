#include "engine/ledger/free_resources.h"

#include <algorithm>

namespace muster::engine {
namespace {

// Pods with absurd requests that set their own nodeName can overflow the total. Wrapping arithmetic
// restores the right value when they leave.
void wrapping_add(Amount& total, Amount change) {
  total = static_cast<Amount>(static_cast<uint64_t>(total) + static_cast<uint64_t>(change));
}

// x86-64's base instruction set cannot compare vectors of 64-bit integers.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("avx2", "sse4.2", "default")))
#endif
void keep_where_enough(const Amount* __restrict free, Amount amount, char* __restrict flags,
                       size_t nodes) {
  for (size_t node = 0; node < nodes; ++node)
    flags[node] = static_cast<char>(flags[node] & (free[node] >= amount ? 1 : 0));
}

}  // namespace

void FreeResources::resize(size_t nodes) {
  free_accelerators_.resize(nodes);
  for (Column& column : columns_) {
    column.free.resize(nodes);
    column.offered.resize(nodes);
  }
}

void FreeResources::reset(NodeId node, const Resources& before, const Resources& after) {
  free_accelerators_[node] = 0;
  for (const auto& [resource, amount] : after) {
    Column& column = column_for(resource);
    column.offering_nodes += column.offered[node] ? 0 : 1;
    column.offered[node] = true;
    column.free[node] = amount;
    column.most_offered = std::max(column.most_offered, amount);
    if (column.accelerator) wrapping_add(free_accelerators_[node], amount);
  }
  for (const auto& [resource, amount] : before) {
    if (after[resource] == 0) withdraw(resource, node);
  }
}

void FreeResources::charge(NodeId node, const ResourceDemands& demands, int sign) {
  for (const auto& [index, amount] : demands) {
    if (index == kNone || !columns_[index].offered[node]) continue;
    Column& column = columns_[index];
    wrapping_add(column.free[node], -sign * amount);
    if (column.accelerator) wrapping_add(free_accelerators_[node], -sign * amount);
  }
}

const ResourceDemands& FreeResources::demands_of(const ShapeRef& shape) {
  CachedDemands& cached = cached_demands_[absl::HashOf(shape.get()) % cached_demands_.size()];
  if (cached.shape != shape || cached.revision != revision_)
    cached = {shape, revision_, demands(shape->requests)};
  return cached.demands;
}

ResourceDemands FreeResources::demands(const Resources& requests) const {
  ResourceDemands demands;
  for (const auto& [resource, amount] : requests) {
    const auto found = by_resource_.find(resource);
    demands.push_back({found == by_resource_.end() ? kNone : found->second, amount});
  }
  return demands;
}

Amount FreeResources::free(std::string_view resource, NodeId node) const {
  const auto found = by_resource_.find(absl::string_view(resource.data(), resource.size()));
  return found == by_resource_.end() ? 0 : columns_[found->second].free[node];
}

bool FreeResources::is_oversized(const ResourceDemands& demands) const {
  return std::ranges::any_of(demands, [&](const ResourceDemand& demand) {
    return demand.column == kNone || demand.amount > columns_[demand.column].most_offered;
  });
}

std::vector<NodeId> FreeResources::nodes_with_room(const ResourceDemands& demands) const {
  std::string flags(free_accelerators_.size(), 1);
  for (const auto& [column, amount] : demands) {
    if (column == kNone) return {};
    keep_where_enough(columns_[column].free.data(), amount, flags.data(), flags.size());
  }
  std::vector<NodeId> nodes;
  for (size_t node = flags.find(1); node != std::string::npos; node = flags.find(1, node)) {
    for (; flags[node] != 0; ++node) nodes.push_back(static_cast<NodeId>(node));
  }
  return nodes;
}

FreeResources::Column& FreeResources::column_for(const std::string& resource) {
  const auto [entry, added] = by_resource_.try_emplace(resource, columns_.size());
  if (!added) return columns_[entry->second];
  if (unused_columns_.empty()) {
    columns_.emplace_back();
    resize(free_accelerators_.size());
  } else {
    entry->second = unused_columns_.back();
    unused_columns_.pop_back();
  }
  ++revision_;
  columns_[entry->second].accelerator = is_accelerator(resource);
  return columns_[entry->second];
}

void FreeResources::withdraw(const std::string& resource, NodeId node) {
  const auto entry = by_resource_.find(resource);
  Column& column = columns_[entry->second];
  column.free[node] = 0;
  column.offered[node] = false;
  if (--column.offering_nodes > 0) return;
  unused_columns_.push_back(entry->second);
  by_resource_.erase(entry);
  ++revision_;
}

}  // namespace muster::engine
