#include "engine/scoring/scorer.h"

#include <array>

namespace muster::engine {

std::span<const Scorer> scorers() {
  static const std::array all = {mix_scorer(), pack_scorer(), spread_scorer()};
  return all;
}

}  // namespace muster::engine
