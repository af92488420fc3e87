#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/ledger/ledger.h"
#include "engine/scoring/fragmentation_model.h"

namespace muster::engine {

// Chooses among places that are equally close on the network and equally preferred; the lower score
// wins. `room` is how many pods of the shape fit there. Scores are cached until the node, or a node
// in the domain, or the mix changes, so they must depend on nothing else.
struct Scorer {
  std::string_view name;
  int32_t (*node)(const Ledger& ledger, const FragmentationModel& model,
                  const FragmentationModel::PodSize& size, NodeId node, int32_t room);
  int32_t (*domain)(int32_t room);
  bool reads_model = false;
};

// One file each; a new one is added here and to `scorers()`.
Scorer mix_scorer();
Scorer pack_scorer();
Scorer spread_scorer();

std::span<const Scorer> scorers();

}  // namespace muster::engine
