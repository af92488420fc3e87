#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/preemption/victim_search.h"
#include "engine/timeline/courtesy.h"

namespace muster::engine {

// How a workload can start: now, or once the pods in `awaited` and the victims are gone.
struct Plan {
  Preemption preemption = {};
  bool immediate = true;
  std::unique_ptr<Admission> admission = {};  // for a workload that needed one
  Charges charges = {};
  std::unique_ptr<Workload> spec = {};  // what the placement points into, if not the work's own

  Time start = {};
  bool backfills = false;
  bool intrudes = false;  // on a reservation, which must be planned again
  std::vector<Reservation> moves = {};
};

struct Verdict {
  std::optional<Plan> plan = {};
  bool lacks_only_room = true;
  bool had_quota = false;  // in some flavor
  bool held_back = false;  // by a reservation
  std::vector<std::shared_ptr<const Tally>> tallies = {};
  int64_t steps = 1;
};

// Decides flavors, nodes and victims for one workload as one question. It changes nothing.
class Judge {
 public:
  // With `why` it looks for no victims, and says why the workload does not fit as things are.
  Judge(const Scene& scene, const Work& work, const Outlook& outlook = {}, Refusal* why = nullptr)
      : scene_(scene), work_(work), outlook_(outlook), why_(why) {}

  enum class Quota { Free, Potential };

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
  using Choice = std::vector<const Price::Option*>;  // one for each need

  enum class Question { Start, Future, Moves };

  std::optional<Plan> weigh_unqueued();
  std::optional<Plan> weigh_admitted();
  std::optional<Plan> weigh_queued(const Workload& spec, const Price& price);
  std::optional<Plan> weigh_arrivals();
  std::optional<Plan> weigh_fewer(int fewest);

  std::vector<Choice> list_choices(const Price& price);
  Plan draft(const Workload& spec, const Price& price, const Choice& choice);
  bool may_evict(const Charges& charges) const;
  void note_brake(const Charges& charges);
  bool is_barred(const Workload& spec, const Price& price);
  std::optional<Plan> try_as_is(const Workload& spec, const Price& price, const Choice& choice);
  std::optional<Plan> try_evicting(Plan plan);
  bool place_in_time(Plan& plan, Refusal* why);
  const Reservation* place_around(const Heeded& heeded, Plan& plan, const Placement& unshielded);
  bool deprives_of_quota(const Heeded& heeded, std::span<const Victim> victims,
                         const Charges& charges) const;
  Placement place(const Workload& spec, Refusal* why);
  const Workload& spec_of(const Plan& plan) const { return plan.spec ? *plan.spec : work_.spec; }

  const Scene& scene_;
  const Work& work_;
  Outlook outlook_;
  Refusal* why_;
  Question question_ = Question::Start;
  Quota quota_ = Quota::Free;
  QueueId queue_ = kNone;
  Verdict verdict_;
};

}  // namespace muster::engine
