#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/fit/node_fit.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// What a workload and a runner both need: the quota that the workload is short of, and the
// resources that keep its pods off the runner's nodes. Who is within quota is asked of these alone.
class ContendedResources {
 public:
  // One of the runner's cells, and the workload's for the same resource, if it has one.
  struct CellPair {
    CellId theirs = kNone;
    CellId ours = kNone;
  };
  using CellPairs = absl::InlinedVector<CellPair, 2>;

  // The charges must not count yet.
  ContendedResources(const SchedulingContext& context, const Workload& workload,
                     const Charges& charges);

  // The workload's charges that there is too little quota for.
  const Charges& shortage() const { return shortage_; }
  // As they were when this was first asked about that runner.
  const CellPairs& contended_with(const PreemptionCandidate& candidate);

 private:
  struct Pool {
    uint32_t id = 0;
    const std::string* resource = nullptr;
    CellId ours = kNone;
    bool is_short = false;
    absl::InlinedVector<ResourceDemand, 2> demands = {};  // by shape
  };

  const Pool& pool_of(CellId cell);
  bool lacks_room(const Pool& pool, const PreemptionCandidate& candidate) const;

  const SchedulingContext& context_;
  const QuotaForest& quotas_;
  const Charges& charges_;
  Charges shortage_;
  std::vector<std::pair<const PodShape*, NodeFit>> shapes_;
  std::vector<Pool> pools_;
  absl::flat_hash_map<const PreemptionCandidate*, CellPairs> by_candidate_;
};

}  // namespace muster::engine
