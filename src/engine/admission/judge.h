#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/admission/flavor_search.h"
#include "engine/preemption/victim_search.h"
#include "engine/timeline/courtesy.h"

namespace muster::engine {

// How a workload can start: now, or once the pods in `awaited` and the victims are gone.
struct Plan {
  Preemption preemption = {};
  bool immediate = true;
  std::unique_ptr<Admission> admission = {};  // for a workload that needed one
  Charges charges = {};
  Tenure tenure = Tenure::Own;          // in its own queue
  std::unique_ptr<Workload> spec = {};  // what the placement points into, if not the work's own

  Time start = {};
  bool backfills = false;
  bool intrudes = false;  // on a reservation, which must be planned again
  std::vector<Reservation> moves = {};
};

struct Verdict {
  std::optional<Plan> plan = {};
  bool lacks_only_room = true;
  bool had_quota = false;      // in some flavor
  bool held_back = false;      // by a reservation
  Time may_evict_at = kNever;  // when it will have waited long enough for more victims
  std::vector<std::shared_ptr<const Tally>> tallies = {};
  int64_t steps = 1;
};

// Whether the placement is for a gang that has pods on several nodes.
bool is_wide_gang(const Work& work, const Placement& placement);

// Decides flavors, nodes and victims for one workload as one question. It changes nothing.
class Judge {
 public:
  // With `why` it looks for no victims, and says why the workload does not fit as things are.
  Judge(const Scene& scene, const Work& work, const Outlook& outlook = {}, Refusal* why = nullptr)
      : scene_(scene), work_(work), outlook_(outlook), why_(why) {}

  // What is free; that too, but whatever caps and reservations say; or all that could ever be.
  enum class Quota { Free, Unreserved, Potential };

  Verdict weigh();
  // For a later time, as the scene now shows it: nobody is evicted, and no reservation is passed.
  Verdict foresee(Quota quota);
  // With the quota that is free, and victims that are only moved.
  Verdict weigh_moves();
  // For a workload that runs without an admission: the flavors that its nodes have.
  std::optional<Admission> infer_admission();
  // The first flavors that quota allows, with no thought for nodes.
  std::optional<Plan> quote();

 private:
  class Shortlist;
  enum class Question { Start, Future, Moves };
  enum class Way { AsIs, Evicting, Either };

  std::optional<Plan> weigh_unqueued();
  std::optional<Plan> weigh_admitted();
  std::optional<Plan> weigh_arrivals();
  std::optional<Plan> weigh_fewer(int fewest);
  using PlanOf = absl::FunctionRef<std::optional<Plan>(std::unique_ptr<Workload> part)>;
  std::optional<Plan> most_members(int fewest, PlanOf plan_of);

  bool may_evict_own_increments() const;
  bool may_evict(const Charges& charges);
  void note_brake(const Charges& charges);
  Placement place(const Workload& spec, Refusal* why);

  // judge_flavors.cpp
  std::optional<Plan> weigh_queued(const Workload& spec, const Price& price);
  std::optional<Plan> quote(const Workload& spec);
  bool is_barred(const Workload& spec, const Price& price);
  void scan(const Workload& spec, const Price& price, Way way, Shortlist& shortlist);
  bool has_quota(const Charges& charges, Way way);
  std::optional<Choice> first_with_quota(const Price& price) const;
  std::optional<Plan> try_choice(const Workload& spec, const Price& price, const Choice& choice,
                                 Way way);
  Plan draft(const Workload& spec, const Price& price, const Choice& choice);
  void note_miss(FlavorMiss miss);

  // judge_guarantees.cpp
  bool is_endless_guarantee(const Plan& plan) const;
  void keep_to_own_nodes(Plan& plan);
  std::optional<Plan> reclaim_own_nodes(const Plan& plan);
  void name_guaranteed_work(const Plan& plan);

  // judge_health.cpp
  std::optional<Plan> weigh_repair(Plan plan);
  void mind_repairs(const Workload& spec, Placement& placement);

  // judge_in_time.cpp
  std::optional<Plan> try_evicting(Plan plan);
  bool place_in_time(Plan& plan, Refusal* why);
  const Reservation* place_around(const Heeded& heeded, Plan& plan, const Placement& unshielded);
  bool deprives_of_quota(const Heeded& heeded, std::span<const Victim> victims,
                         Charges charges) const;
  const Workload& spec_of(const Plan& plan) const { return plan.spec ? *plan.spec : work_.spec; }

  const Scene& scene_;
  const Work& work_;
  Outlook outlook_;
  Refusal* why_;
  Question question_ = Question::Start;
  Quota quota_ = Quota::Free;
  QueueId queue_ = kNone;
  bool may_have_victims_ = false;  // in some flavor
  Verdict verdict_;
};

}  // namespace muster::engine
