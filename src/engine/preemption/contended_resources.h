#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/fit/node_fit.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// The resources for which a preemptor and a candidate compete: the quota that the preemptor lacks,
// and the resources that keep its pods off the candidate's nodes. Only these decide who is within
// quota and who borrows.
class ContendedResources {
 public:
  // A quota cell of the candidate, and the preemptor's cell for the same resource, if it has one.
  struct CellPair {
    CellId theirs = kNone;
    CellId ours = kNone;
  };
  using CellPairs = absl::InlinedVector<CellPair, 2>;

  // `charges` must not have been charged yet.
  ContendedResources(const SchedulingContext& context, const Workload& workload,
                     const Charges& charges);

  // The preemptor's charges for which too little quota is available.
  const Charges& shortage() const { return shortage_; }
  // The result is computed on the first call for a candidate, and does not change afterwards.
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
  absl::flat_hash_map<WorkloadId, CellPairs> by_candidate_;
};

}  // namespace muster::engine
