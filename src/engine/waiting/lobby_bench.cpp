// How one tenant's crowd is kept from delaying the others.
#include <algorithm>

#include "engine/waiting/lobby.h"

namespace muster::engine {

// Entitled work is everybody's, and a strict queue tries only its first.
bool Lobby::is_crowded(const Lane& lane) {
  if (lane.lines.size() <= kCrowd) return false;
  const bool is_entitled = !lane.lines.first().head().fresh;
  return !is_entitled && !lane.strict;
}

bool Lobby::has_overspent(const Lane& lane) const {
  return is_crowded(lane) && lane.refusals.left(now_) == 0;
}

Line* Lobby::offer_around(Lane& lane) {
  const int64_t allowed = is_crowded(lane) ? lane.refusals.left(now_) : INT64_MAX;
  int64_t left = allowed;
  Line* line = lane.lines.next(offer_, [&](Line& one) { return has_hope(lane, one); }, left);
  if (left < allowed) lane.refusals.spend(allowed - left, now_);
  return line;
}

bool Lobby::must_sit_out(Lane& lane) {
  if (!lane.is_benched && has_overspent(lane)) {
    lane.is_benched = true;
    bench_.push_back(&lane);
  }
  return lane.is_benched;
}

void Lobby::clear_bench(bool wholly) {
  std::erase_if(bench_, [&](Lane* lane) {
    if (!wholly && has_overspent(*lane)) return false;
    lane->is_benched = false;
    lane->lines.rewind();
    lane->contend();
    return true;
  });
}

bool Lobby::bench_has_work() const {
  return std::ranges::any_of(bench_, [&](const Lane* lane) {
    return lane->lines.next_awake() || !lane->lines.is_offer_through() ||
           lane->bench_offer != offer_;
  });
}

// One offer reaches the last line before the next begins, or the lines at the back would starve.
WorkloadId Lobby::next_on_bench(int64_t& budget) {
  for (size_t left = bench_.size(); left > 0 && budget > 0; --left) {
    Lane& lane = *bench_.front();
    bench_.pop_front();
    bench_.push_back(&lane);
    if (!lane.lines.next_awake() && lane.lines.is_offer_through() &&
        std::exchange(lane.bench_offer, offer_) != offer_) {
      lane.lines.rewind();
    }
    const auto hope = [&](Line& line) { return has_hope(lane, line); };
    if (const Line* line = lane.lines.next(lane.bench_offer, hope, budget)) return line->head().id;
  }
  return WorkloadId::None;
}

}  // namespace muster::engine
