#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/admission/flavor_search.h"
#include "engine/preemption/victim_search.h"
#include "engine/reservations/backfill_policy.h"

namespace muster::engine {

// How a workload can start: now, or once the pods in `awaited` and the victims are gone.
struct AdmissionPlan {
  Preemption preemption = {};
  bool immediate = true;
  std::unique_ptr<Admission> admission = {};  // for a workload that needed one
  Charges charges = {};
  QuotaOwnership ownership = QuotaOwnership::Own;  // in its own queue
  std::unique_ptr<Workload> spec = {};  // what the placement points into, if not the work's own

  Time start = {};
  bool backfills = false;
  bool overrides_reservation = false;  // on a reservation, which must be planned again
  std::vector<Reservation> moves = {};
};

struct PlanResult {
  std::optional<AdmissionPlan> plan = {};
  bool lacks_only_capacity = true;
  bool had_quota = false;               // in some flavor
  bool blocked_by_reservation = false;  // by a reservation
  Time may_evict_at = kNever;           // when it will have waited long enough for more victims
  std::vector<std::shared_ptr<const PodCounts>> pod_counts = {};
  int64_t steps = 1;
};

// Whether the placement is for a gang that has pods on several nodes.
bool is_multi_node_gang(const WorkloadInfo& workload, const Placement& placement);

// Decides flavors, nodes and victims for one workload as one question. It changes nothing.
class AdmissionPlanner {
 public:
  // With `why` it looks for no victims, and says why the workload does not fit as things are.
  AdmissionPlanner(const SchedulingContext& context, const WorkloadInfo& workload,
                   const PlanningWindow& window = {}, Refusal* why = nullptr)
      : context_(context), workload_(workload), window_(window), why_(why) {}

  // What is free; that too, but whatever caps and reservations say; or all that could ever be.
  enum class QuotaMode { Free, Unreserved, Potential };

  PlanResult plan();
  // For a later time, as the scene now shows it: nobody is evicted, and no reservation is passed.
  PlanResult plan_at(QuotaMode quota);
  // With the quota that is free, and victims that are only moved.
  PlanResult plan_with_moves();
  // For a workload that runs without an admission: the flavors that its nodes have.
  std::optional<Admission> infer_admission();
  // The first flavors that quota allows, with no thought for nodes.
  std::optional<AdmissionPlan> plan_quota_only();

 private:
  class BestPlan;
  enum class Question { Start, Future, Moves };
  enum class Way { AsIs, Evicting, Either };

  std::optional<AdmissionPlan> weigh_unqueued();
  std::optional<AdmissionPlan> weigh_admitted();
  std::optional<AdmissionPlan> weigh_arrivals();
  std::optional<AdmissionPlan> weigh_fewer(int fewest);
  using PlanOf = absl::FunctionRef<std::optional<AdmissionPlan>(std::unique_ptr<Workload> part)>;
  std::optional<AdmissionPlan> most_members(int fewest, PlanOf plan_of);

  bool may_evict_own_increments() const;
  bool may_evict(const Charges& charges);
  void note_brake(const Charges& charges);
  Placement place(const Workload& spec, Refusal* why);

  // judge_flavors.cpp
  std::optional<AdmissionPlan> weigh_queued(const Workload& spec, const FlavorOptions& options);
  std::optional<AdmissionPlan> plan_quota_only(const Workload& spec);
  bool is_barred(const Workload& spec, const FlavorOptions& options);
  void scan(const Workload& spec, const FlavorOptions& options, Way way, BestPlan& best_plan);
  bool has_quota(const Charges& charges, Way way);
  std::optional<FlavorChoice> first_with_quota(const FlavorOptions& options) const;
  std::optional<AdmissionPlan> try_choice(const Workload& spec, const FlavorOptions& options,
                                          const FlavorChoice& choice, Way way);
  AdmissionPlan draft(const Workload& spec, const FlavorOptions& options,
                      const FlavorChoice& choice);
  void note_miss(FlavorRefusal miss);

  // judge_guarantees.cpp
  bool is_endless_guarantee(const AdmissionPlan& plan) const;
  void keep_to_own_nodes(AdmissionPlan& plan);
  std::optional<AdmissionPlan> reclaim_own_nodes(const AdmissionPlan& plan);
  void name_guaranteed_work(const AdmissionPlan& plan);

  // judge_health.cpp
  std::optional<AdmissionPlan> weigh_repair(AdmissionPlan plan);
  void mind_repairs(const Workload& spec, Placement& placement);

  // judge_in_time.cpp
  std::optional<AdmissionPlan> try_evicting(AdmissionPlan plan);
  bool place_in_time(AdmissionPlan& plan, Refusal* why);
  const Reservation* place_around(const ProtectedReservations& reservations, AdmissionPlan& plan,
                                  const Placement& unshielded);
  bool deprives_of_quota(const ProtectedReservations& reservations, std::span<const Victim> victims,
                         Charges charges) const;
  const Workload& spec_of(const AdmissionPlan& plan) const {
    return plan.spec ? *plan.spec : workload_.spec;
  }

  const SchedulingContext& context_;
  const WorkloadInfo& workload_;
  PlanningWindow window_;
  Refusal* why_;
  Question question_ = Question::Start;
  QuotaMode quota_ = QuotaMode::Free;
  QueueId queue_ = kNone;
  bool may_have_victims_ = false;  // in some flavor
  PlanResult result_;
};

}  // namespace muster::engine
