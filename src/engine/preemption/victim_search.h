#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/clearing.h"
#include "engine/scene.h"

namespace muster::engine {

// Nodes for a whole workload, once some pods are gone.
struct Preemption {
  std::vector<std::pair<WorkloadId, Eviction::Cause>> victims = {};
  std::vector<PodId> awaited = {};
  Placement placement = {};
  int borrowing_height = 0;
};

// Finds the victims whose loss is least. It only answers, and leaves the scene as it was.
//
// Work that is leaving anyway is counted on first. Then each domain that the workload could be in
// is cleared greedily, quota is made up, the placer checks the result, and every victim that the
// result can do without is put back. Where the candidates are few, all their subsets are tried too.
class VictimSearch {
 public:
  struct Terms {
    const Shield& shield;
    // The last word on a plan, while the scene shows it carried out but for its own pods.
    absl::FunctionRef<bool(std::span<const Victim>, const Placement&)> accepts;
    bool moves = false;  // the victims are restartable work, which is to run elsewhere
  };

  VictimSearch(const Scene& scene, const Work& work, const Workload& spec, QueueId queue,
               const Charges& charges, const Terms& terms);

  std::optional<Preemption> run();
  // False if quota may be what it failed for.
  bool could_have_quota() const { return could_have_quota_; }
  int64_t steps() const { return steps_ + clearing_.steps(); }

 private:
  using Roll = std::vector<const Runner*>;

  struct Found {
    Loss loss;
    Preemption preemption;
  };

  bool is_candidate(const Runner& runner);
  void count_on_leaving();
  bool try_the_cheapest_alone();
  bool could_suffice(const Roll& roll);
  std::vector<Roll> rolls();
  void search(const Roll& roll);
  void search_domain(DomainId domain, const Roll& roll, const Candidates& candidates);
  void search_subsets(std::span<const Runner* const> rest);
  bool make_up_quota(const Roll& roll);
  void take_all_in(DomainId domain, const Roll& roll);
  void spare_needless(DomainId domain, Placement& placement);
  std::vector<DomainId> domains() const;
  bool needs_every_victim();
  bool improves(const Loss& loss) const;
  Placement place();
  void keep(Placement placement);

  const Scene& scene_;
  const Work& work_;
  const Workload& spec_;
  const Charges& charges_;
  const Terms terms_;
  const Request request_;
  const Part& guide_;  // its largest pod set, by which room is counted
  bool has_peers_ = false;

  Rights rights_;
  std::vector<QueueId> queues_;
  Disruptions disruptions_;
  Trial trial_;
  Clearing clearing_;
  std::optional<Found> best_;
  bool best_is_closer_ = false;  // than what is being searched
  bool could_have_quota_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
