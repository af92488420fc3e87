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
  steps_ += static_cast<int64_t>(ledger_.node_limit()) / kNodesPerStep;
  if (eligibilities_.size() > 2 * (capacities_.size() + kMinCachedShapes)) {
    std::erase_if(eligibilities_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<Eligibility>& eligibility = eligibilities_[spec.shape->node_rules];
  if (!eligibility) {
    eligibility = std::make_shared<Eligibility>(spec.shape->node_rules);
    steps_ += static_cast<int64_t>(ledger_.node_limit());
  }
  return std::make_shared<RankedCapacity>(RankedCapacity{
      DomainCapacity(ledger_, scorer_, model_, std::move(spec), eligibility, std::move(overlay))});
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
