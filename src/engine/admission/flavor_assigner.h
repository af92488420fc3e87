#pragma once

#include <optional>

#include "engine/admission/admission_plan.h"
#include "engine/admission/flavor_search.h"
#include "engine/admission/node_assigner.h"
#include "engine/admission/plan_request.h"
#include "engine/quota/flavor_options.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// The part of the AdmissionPlanner that chooses a flavor for each resource of each pod set, by the
// queue's order of flavors and its flavorFungibility. A flavor is taken only if it has quota and
// the NodeAssigner finds nodes in it.
class FlavorAssigner {
 public:
  FlavorAssigner(const SchedulingContext& context, const PlanRequest& request, PlanResult& result,
                 NodeAssigner& nodes)
      : context_(context), request_(request), result_(result), nodes_(nodes) {}

  // The best plan for `spec`, which is the workload's own or has only some of its members.
  std::optional<AdmissionPlan> assign(const Workload& spec);
  // The same, with options that have already been worked out for the spec.
  std::optional<AdmissionPlan> assign(const Workload& spec, const FlavorOptions& options);
  // A plan without a placement, in the first flavors that have free quota.
  std::optional<AdmissionPlan> assign_quota_only(const Workload& spec);
  // The flavors that best match the nodes that the workload already has. Nothing if its queue does
  // not exist, or has no flavor for it.
  std::optional<Admission> infer_admission() const;

 private:
  class BestPlan;
  // How a scan may make the workload fit.
  enum class Mode { Fit, Preempt, FitOrPreempt };

  FlavorOptions options_for(const Workload& spec) const;
  bool is_refused_in_all_flavors(const Workload& spec, const FlavorOptions& options);
  void scan(const Workload& spec, const FlavorOptions& options, Mode mode, BestPlan& best);
  bool has_quota(const Charges& charges, Mode mode);
  bool has_free_quota(const Charges& charges) const;
  std::optional<FlavorChoice> first_with_quota(const FlavorOptions& options) const;
  std::optional<AdmissionPlan> try_choice(const Workload& spec, const FlavorOptions& options,
                                          const FlavorChoice& choice, Mode mode);
  AdmissionPlan draft(const Workload& spec, const FlavorOptions& options,
                      const FlavorChoice& choice) const;

  const SchedulingContext& context_;
  const PlanRequest& request_;
  PlanResult& result_;
  NodeAssigner& nodes_;
  bool may_have_victims_ = false;  // in some flavor of the present scan
};

}  // namespace muster::engine
