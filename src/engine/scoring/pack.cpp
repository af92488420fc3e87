#include <algorithm>

#include "engine/scoring/scorer.h"

namespace muster::engine {
namespace {

// The number of idle accelerators counts first, which also steers pods that need none away from
// them.
int32_t score_node(const Ledger& ledger, const FragmentationModel& /*mix*/,
                   const FragmentationModel::PodSize& /*need*/, NodeId node, int32_t room) {
  const Amount idle =
      std::clamp<Amount>(ledger.free_resources().free_accelerators(node), 0, 10'000);
  return static_cast<int32_t>(idle * (kMaxWorkloadPods + 1)) + room;
}

}  // namespace

// The tightest fit, which keeps large holes free for large gangs.
Scorer pack_scorer() {
  return {"pack", score_node, [](int32_t room) { return room; }};
}

}  // namespace muster::engine
