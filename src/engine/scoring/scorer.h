#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/ledger/ledger.h"
#include "engine/scoring/fragmentation_model.h"

namespace muster::engine {

// Breaks ties among nodes or domains that are equally close on the network and equally preferred.
// The lower score wins. `room` is how many pods of the shape fit there. A score is cached until the
// node, a node in the domain or the model changes, so it must depend on nothing else.
struct Scorer {
  std::string_view name;
  int32_t (*node)(const Ledger& ledger, const FragmentationModel& model,
                  const FragmentationModel::PodSize& size, NodeId node, int32_t room);
  int32_t (*domain)(int32_t room);
  bool reads_model = false;
};

// Each scorer has its own file. To add one, declare it here and list it in `scorers()`.
Scorer mix_scorer();
Scorer pack_scorer();
Scorer spread_scorer();

std::span<const Scorer> scorers();

}  // namespace muster::engine
