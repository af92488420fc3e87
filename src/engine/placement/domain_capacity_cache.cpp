#include "engine/placement/domain_capacity_cache.h"

#include <algorithm>

namespace muster::engine {
namespace {

// At 16 bytes a node, the cache takes about 32 MiB on a large cluster.
constexpr size_t kMaxCells = 2'000'000;
constexpr size_t kMinCachedShapes = 32;
constexpr size_t kMaxCachedShapes = 1024;
constexpr int64_t kNodesPerStep = 16;

}  // namespace

std::shared_ptr<RankedCapacity> DomainCapacityCache::shared(DomainCapacity::Spec spec) {
  if (const std::tuple now(forest_.layout(), ledger_.free_resources().revision(),
                           model_.revision());
      now != layout_) {
    layout_ = now;
    capacities_.clear();
  }
  auto entry = capacities_.find(spec);
  if (entry == capacities_.end()) {
    // Such shapes are as many as the nodes, and cheap to count again.
    if (named_nodes(ledger_, spec.shape->node_rules)) return for_one_attempt(std::move(spec), {});
    evict_if_full();
    Entry made{.capacity = for_one_attempt(spec, {})};
    entry = capacities_.emplace(std::move(spec), std::move(made)).first;
  } else {
    entry->second.is_reused = true;
  }
  entry->second.last_use = ++uses_;
  return entry->second.capacity;
}

std::shared_ptr<RankedCapacity> DomainCapacityCache::for_one_attempt(
    DomainCapacity::Spec spec, DomainCapacity::Overlay overlay) {
  std::shared_ptr<Eligibility> allowed = eligibility(spec.shape->node_rules);
  steps_ += nodes_read_by(*allowed) / kNodesPerStep;
  return std::make_shared<RankedCapacity>(RankedCapacity{DomainCapacity(
      ledger_, scorer_, model_, std::move(spec), std::move(allowed), std::move(overlay))});
}

std::shared_ptr<Eligibility> DomainCapacityCache::eligibility(const NodeRules& rules) {
  if (eligibilities_.size() > 2 * (capacities_.size() + kMinCachedShapes)) {
    std::erase_if(eligibilities_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<Eligibility>& known = eligibilities_[rules];
  const bool is_new = !known;
  if (is_new) known = std::make_shared<Eligibility>(rules);
  known->refresh(ledger_);
  if (is_new) steps_ += nodes_read_by(*known);
  return known;
}

int64_t DomainCapacityCache::nodes_read_by(const Eligibility& eligibility) const {
  const auto& named = eligibility.named();
  return static_cast<int64_t>(named ? named->size() : ledger_.node_limit());
}

void DomainCapacityCache::evict_if_full() {
  const size_t limit =
      std::clamp(kMaxCells / (ledger_.node_limit() + 1), kMinCachedShapes, kMaxCachedShapes);
  if (capacities_.size() < limit) return;
  // Evict at least half at once, so that this is rare. Shapes that were used only once go first, or
  // a flood of them would push out all others.
  std::erase_if(capacities_, [](const auto& entry) { return !entry.second.is_reused; });
  if (capacities_.size() <= limit / 2) return;
  std::erase_if(capacities_,
                [&](const auto& entry) { return entry.second.last_use + limit / 2 <= uses_; });
}

}  // namespace muster::engine
