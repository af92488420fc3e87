#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "engine/placement/domain_candidates.h"
#include "engine/placement/domain_capacity.h"
#include "engine/topology/topology_forest.h"

namespace muster::engine {

// A DomainCapacity with the cache of its best domains.
struct RankedCapacity {
  DomainCapacity capacity;
  BestDomainCache best_domains = {};
};

// Keeps the DomainCapacity of the shapes that were placed most recently.
class DomainCapacityCache {
 public:
  DomainCapacityCache(const Ledger& ledger, const TopologyForest& forest, const Scorer& scorer)
      : ledger_(ledger), forest_(forest), scorer_(scorer), model_(scorer.reads_model) {}

  FragmentationModel& fragmentation_model() { return model_; }

  // The forest must be up to date. The caller must refresh the result of either function.
  std::shared_ptr<RankedCapacity> shared(DomainCapacity::Spec spec);
  std::shared_ptr<RankedCapacity> for_one_attempt(DomainCapacity::Spec spec,
                                                  DomainCapacity::Overlay overlay);
  // Which nodes the rules allow, as of now.
  std::shared_ptr<Eligibility> eligibility(const NodeRules& rules);

  // The total work spent on building new entries. Callers charge it to their budget, so a cold
  // cache shortens searches.
  int64_t steps() const { return steps_; }

 private:
  struct Entry {
    std::shared_ptr<RankedCapacity> capacity;
    uint64_t last_use = 0;
    bool is_reused = false;
  };

  int64_t nodes_read_by(const Eligibility& eligibility) const;
  void evict_if_full();

  const Ledger& ledger_;
  const TopologyForest& forest_;
  const Scorer& scorer_;
  FragmentationModel model_;
  std::tuple<uint64_t, uint64_t, uint64_t> layout_;
  uint64_t uses_ = 0;
  int64_t steps_ = 0;
  std::map<DomainCapacity::Spec, Entry> capacities_;
  std::map<NodeRules, std::shared_ptr<Eligibility>> eligibilities_;
};

}  // namespace muster::engine
