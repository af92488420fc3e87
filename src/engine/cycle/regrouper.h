#pragma once

#include <optional>
#include <vector>

#include <absl/container/btree_set.h>

#include "engine/admission/admission_plan.h"
#include "engine/decisions.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Decides when an elastic workload should divide its members between its gang and its increments
// in another way. The engine only asks for that, in `Decisions::regroupings`; the caller regroups
// the members and sets the workloads again.
class Regrouper {
 public:
  Regrouper(const SchedulingContext& context, const Reservations& reservations)
      : context_(context), reservations_(reservations) {}

  // Asks for a regrouping if another quorum of the workload could start more easily, or if a victim
  // could keep running without the members that are in the way. Returns whether it asked, in which
  // case `result` must not be acted on.
  bool request_before_start(WorkloadInfo& workload, PlanResult& result, Time now,
                            Decisions& decisions) const;

  // An increment whose bind has begun may make its partial gang whole.
  void on_bind(const WorkloadInfo& workload);
  // The regroupings that `on_bind` has collected.
  std::vector<Decisions::Regrouping> take_requests();

 private:
  std::optional<std::vector<int>> other_quorum(const WorkloadInfo& workload, PlanResult& result,
                                               Time now) const;
  void shrink_victims(const AdmissionPlan& plan, Decisions& decisions) const;

  const SchedulingContext& context_;
  const Reservations& reservations_;
  absl::btree_set<WorkloadId> partial_gangs_;
};

}  // namespace muster::engine
