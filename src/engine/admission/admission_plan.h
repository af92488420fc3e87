#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/placement/capacity_need.h"
#include "engine/preemption/victim_search.h"
#include "engine/quota/quota_forest.h"
#include "engine/reservations/reservation.h"
#include "model/workload.h"

namespace muster::engine {

// How a workload can start: now, or once its victims and the other awaited pods have left.
struct AdmissionPlan {
  Preemption preemption = {};  // has the placement, whether or not there are victims
  bool immediate = true;
  std::unique_ptr<Admission> admission = {};  // for a workload that needs one
  Charges charges = {};
  QuotaOwnership ownership = QuotaOwnership::Own;  // of the charges, in the workload's own queue
  // The spec that the placement points into, if that is not the workload's own.
  std::unique_ptr<Workload> spec = {};
  Time start = {};
  bool backfills = false;
  bool overrides_reservation = false;   // so the reservations must be planned again
  std::vector<Reservation> moves = {};  // the next places of victims that are only moved
};

// A plan, or else what the scheduling queue needs to know about when another attempt is worthwhile.
struct PlanResult {
  std::optional<AdmissionPlan> plan = {};
  bool lacks_only_capacity = true;  // so freed quota alone would not help
  bool had_quota = false;           // in some flavor
  bool blocked_by_reservation = false;
  bool found_no_victims = false;  // in a search
  Time may_evict_at = kNever;     // when the workload will have waited long enough for more victims
  // Without victims, the workload cannot start until the cluster meets one of these. There is no
  // such list if anything else refused it in some flavor.
  std::optional<std::vector<CapacityNeed>> unmet_needs = std::vector<CapacityNeed>();
  // The counts of other pods that the answer rested on.
  std::vector<std::shared_ptr<const PodCounts>> pod_counts = {};
  int64_t steps = 1;
};

}  // namespace muster::engine
