#pragma once

#include <vector>

#include "engine/capacity/depot.h"
#include "engine/capacity/shopping.h"
#include "engine/scene.h"

namespace muster::engine {

// What one lot would do for some equal workloads.
struct Offer {
  Lot* lot = nullptr;
  int nodes_for_one = 0;
  int nodes_for_all = 0;

  size_t flavor = 0;          // the first of their queue's that its nodes have
  bool is_too_small = false;  // for even one of them
  double cost = 0;
  std::pair<Amount, double> waste = {};  // accelerators; then parts of a node's CPU and memory

  Merit merit_over(const Offer& other) const;
};

// The lots that could take some of the work's pods, the best first: what is booting before what is
// for sale, and then by `Merit`. `workloads` like it are waiting.
std::vector<Offer> list_offers(const Scene& scene, Depot& depot, const Work& work,
                               int64_t workloads);

}  // namespace muster::engine
