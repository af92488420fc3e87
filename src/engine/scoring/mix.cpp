#include <algorithm>
#include <cmath>

#include "engine/scoring/scorer.h"

namespace muster::engine {
namespace {

// Scores by tightest fit. Among equally tight nodes, one whose CPU or memory would run out before
// its accelerators goes last.
int32_t score_without_model(const Ledger& ledger, const FragmentationModel& model,
                            const FragmentationModel::PodSize& size, NodeId node, int32_t room) {
  const Amount each = size.thousandths;
  const Amount idle =
      std::min<Amount>(ledger.free_resources().free_accelerators(node), kMaxWorkloadPods);
  const bool strands = each > 0 && room < (each < kWholeCard ? idle * (kWholeCard / each)
                                                             : idle * kWholeCard / each);
  return pack_scorer().node(ledger, model, size, node,
                            strands ? static_cast<int32_t>(kMaxWorkloadPods - room) : room);
}

// Ties go to the node with the fewest idle accelerators. The tightest fit would strand some for
// lack of CPU.
int32_t score_by_cost(const Ledger& ledger, const FragmentationModel& model,
                      const FragmentationModel::PodSize& size, NodeId node, int32_t room) {
  if (model.empty()) return score_without_model(ledger, model, size, node, room);
  const auto cost =
      static_cast<int32_t>(std::clamp(std::round(16 * model.cost(ledger, size, node)), 0.0, 2e6));
  const auto idle = static_cast<int32_t>(
      std::clamp<Amount>(ledger.free_resources().free_accelerators(node), 0, 16));
  return cost * 32 + idle;
}

}  // namespace

// The node where the pod adds the least fragmentation, by the FragmentationModel.
Scorer mix_scorer() { return {"mix", score_by_cost, pack_scorer().domain, true}; }

}  // namespace muster::engine
