#include "engine/placement/room_cache.h"

#include <algorithm>

namespace muster::engine {
namespace {

// At 16 bytes a node, the rooms take about 32 MiB on a large cluster.
constexpr size_t kMaxCells = 2'000'000;
constexpr size_t kMinRooms = 32;
constexpr size_t kMaxRooms = 1024;
constexpr int64_t kNodesPerStep = 16;

}  // namespace

std::shared_ptr<RankedRoom> RoomCache::shared(Room::Spec spec) {
  if (const std::tuple now(forest_.layout(), ledger_.columns().revision(), mix_.revision());
      now != layout_) {
    layout_ = now;
    rooms_.clear();
  }
  auto entry = rooms_.find(spec);
  if (entry == rooms_.end()) {
    make_space();
    Entry made{.room = for_one_attempt(spec, {})};
    entry = rooms_.emplace(std::move(spec), std::move(made)).first;
  } else {
    entry->second.is_reused = true;
  }
  entry->second.last_use = ++uses_;
  return entry->second.room;
}

std::shared_ptr<RankedRoom> RoomCache::for_one_attempt(Room::Spec spec, Room::Overlay overlay) {
  steps_ += static_cast<int64_t>(ledger_.node_limit()) / kNodesPerStep;
  if (eligibilities_.size() > 2 * (rooms_.size() + kMinRooms)) {
    std::erase_if(eligibilities_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<Eligibility>& eligibility = eligibilities_[spec.shape->node_rules];
  if (!eligibility) {
    eligibility = std::make_shared<Eligibility>(spec.shape->node_rules);
    steps_ += static_cast<int64_t>(ledger_.node_limit());
  }
  return std::make_shared<RankedRoom>(
      RankedRoom{Room(ledger_, scorer_, mix_, std::move(spec), eligibility, std::move(overlay))});
}

void RoomCache::make_space() {
  const size_t limit = std::clamp(kMaxCells / (ledger_.node_limit() + 1), kMinRooms, kMaxRooms);
  if (rooms_.size() < limit) return;
  // At least half go at once, so that this is rare. Shapes that came only once go first, or a
  // flood of them would push out all others.
  std::erase_if(rooms_, [](const auto& entry) { return !entry.second.is_reused; });
  if (rooms_.size() <= limit / 2) return;
  std::erase_if(rooms_,
                [&](const auto& entry) { return entry.second.last_use + limit / 2 <= uses_; });
}

}  // namespace muster::engine
