#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/admission/flavoring.h"
#include "engine/preemption/victim_search.h"

namespace muster::engine {

// How a workload can start: now, or once the pods in `awaited` and the victims are gone.
struct Plan {
  Preemption preemption = {};
  bool immediate = true;
  std::unique_ptr<Admission> admission = {};  // for a workload that needed one
  Charges charges = {};
  std::unique_ptr<Workload> spec = {};  // what the placement points into, if not the work's own
};

struct Verdict {
  std::optional<Plan> plan = {};
  bool lacks_only_room = true;
  std::vector<std::shared_ptr<const Tally>> tallies = {};
  int64_t steps = 1;
};

// Decides flavors, nodes and victims for one workload as one question. It changes nothing.
class Judge {
 public:
  // With `why` it looks for no victims, and says why the workload does not fit as things are.
  Judge(const Scene& scene, Flavoring& flavoring, const Work& work, Refusal* why = nullptr)
      : scene_(scene), flavoring_(flavoring), work_(work), why_(why) {}

  // The price, if given, is that of the whole workload.
  Verdict weigh(const Price* price = nullptr);
  // For a workload that runs without an admission: the flavors that its nodes have.
  std::optional<Admission> infer_admission();

 private:
  using Choice = std::vector<const Price::Option*>;  // one for each need

  std::optional<Plan> weigh_unqueued();
  std::optional<Plan> weigh_admitted();
  std::optional<Plan> weigh_queued(const Workload& spec, const Price& price);
  std::optional<Plan> weigh_fewer(int fewest);

  std::vector<Choice> list_choices(const Price& price);
  Plan draft(const Workload& spec, const Price& price, const Choice& choice);
  bool may_evict(const Charges& charges) const;
  bool is_barred(const Workload& spec, const Price& price);
  std::optional<Plan> try_as_is(const Workload& spec, const Price& price, const Choice& choice);
  std::optional<Plan> try_evicting(Plan plan);
  Placement place(const Workload& spec, Refusal* why);

  const Scene& scene_;
  Flavoring& flavoring_;
  const Work& work_;
  Refusal* why_;
  QueueId queue_ = kNone;
  Verdict verdict_;
};

}  // namespace muster::engine
