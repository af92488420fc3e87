// How one tenant's crowd is kept from delaying the others.
#include <algorithm>

#include "engine/waiting/lobby.h"

namespace muster::engine {

bool Lobby::has_overspent(const Lane& lane) const {
  return lane.lines.size() > kCrowd && lane.refusals.from(now_) > now_ && !lane.strict &&
         lane.lines.first().head().fresh;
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

// One offer reaches the last line before the next begins, or the lines at the back would starve.
WorkloadId Lobby::next_on_bench(int64_t& budget) {
  for (size_t left = bench_.size(); left > 0; --left) {
    Lane& lane = *bench_.front();
    bench_.pop_front();
    bench_.push_back(&lane);
    const auto hope = [&](Line& line) { return --budget <= 0 || has_hope(lane, line); };
    const Line* line = lane.lines.next(lane.bench_offer, hope);
    if (!line && std::exchange(lane.bench_offer, offer_) != offer_) {
      lane.lines.rewind();
      line = lane.lines.next(offer_, hope);
    }
    if (line) return line->head().id;
  }
  return WorkloadId::None;
}

}  // namespace muster::engine
