#include "engine/scoring/scorer.h"

namespace muster::engine {

// The loosest fit, which evens out the load.
Scorer spread_scorer() {
  return {"spread",
          [](const Ledger&, const FragmentationModel&, const FragmentationModel::PodSize&, NodeId,
             int32_t room) { return -room; },
          [](int32_t room) { return -room; }};
}

}  // namespace muster::engine
