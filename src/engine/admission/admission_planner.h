#pragma once

#include <memory>
#include <optional>

#include <absl/functional/function_ref.h>

#include "engine/admission/admission_plan.h"
#include "engine/admission/flavor_assigner.h"
#include "engine/admission/node_assigner.h"
#include "engine/admission/plan_request.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Chooses flavors, nodes and victims for one workload as a single question, so that quota is never
// given to work that cannot be placed. It changes nothing, and one object answers one question.
//
// This class decides which members to plan for. The FlavorAssigner goes through the flavors, and
// asks the NodeAssigner for nodes and victims in each.
class AdmissionPlanner {
 public:
  // With `why`, it looks for no victims, and says why the workload does not fit as things are.
  AdmissionPlanner(const SchedulingContext& context, const WorkloadInfo& workload,
                   const PlanningWindow& window = {}, Refusal* why = nullptr);
  AdmissionPlanner(const AdmissionPlanner&) = delete;
  AdmissionPlanner& operator=(const AdmissionPlanner&) = delete;

  // Plans a start now, with victims if the rules allow any.
  PlanResult plan();
  // Plans a start at the window's start, for which the caller has prepared the ledger. Nobody is
  // evicted, and no reservation is passed.
  PlanResult plan_at(QuotaMode quota_mode);
  // Plans a start on free quota, with victims that all have another place to go to.
  PlanResult plan_with_moves();
  // The first flavors that quota allows, without a look at nodes.
  std::optional<AdmissionPlan> plan_quota_only();
  // For a workload that runs without an admission: the flavors that its nodes have.
  std::optional<Admission> infer_admission() { return flavors_.infer_admission(); }

 private:
  using PlanPart = absl::FunctionRef<std::optional<AdmissionPlan>(std::unique_ptr<Workload> part)>;

  std::optional<AdmissionPlan> plan_without_queue();
  std::optional<AdmissionPlan> plan_admission();
  std::optional<AdmissionPlan> plan_admitted();
  std::optional<AdmissionPlan> plan_repair(AdmissionPlan draft);
  std::optional<AdmissionPlan> plan_arrived_members();
  std::optional<AdmissionPlan> plan_most_members(int min_pods, PlanPart plan_part) const;
  std::unique_ptr<Workload> flavored_spec() const;

  const SchedulingContext& context_;
  const WorkloadInfo& workload_;
  PlanRequest request_;
  PlanResult result_;
  NodeAssigner nodes_{context_, request_, result_};
  FlavorAssigner flavors_{context_, request_, result_, nodes_};
};

}  // namespace muster::engine
