#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/preemption/clearing.h"
#include "engine/preemption/rivals.h"
#include "engine/scene.h"

namespace muster::engine {

// Nodes for a whole workload, once some pods are gone.
struct Preemption {
  std::vector<std::pair<WorkloadId, Eviction::Cause>> victims = {};
  std::vector<PodId> awaited = {};
  Placement placement = {};
  int borrowing_height = 0;
  Loss loss = {};

  bool evicts_own_work() const {
    return std::ranges::count(victims | std::views::values, Eviction::Cause::WithinQueue) > 0;
  }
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
  };

  VictimSearch(const Scene& scene, const Work& work, const Rights::Asker& asker,
               const Terms& terms);

  std::optional<Preemption> run();
  // False if quota may be what it failed for.
  bool could_have_quota() const { return could_have_quota_; }
  Time worthwhile_at() const { return rights_.worthwhile_at(); }
  int64_t steps() const { return steps_ + clearing_.steps(); }

 private:
  using Roll = std::vector<const Runner*>;

  bool is_candidate(const Runner& runner);
  void count_on_leaving();
  bool try_the_cheapest_alone();
  bool could_suffice(const Roll& roll);
  Roll list_candidates();
  void search_in_stages(const Roll& all);
  Roll of_highest_share(const Roll& roll) const;
  void search(const Roll& roll);
  void search_domain(DomainId domain, const Roll& roll, const Candidates& candidates);
  bool take_rivals(DomainId domain, const Candidates& candidates);
  void search_subsets(std::span<const Runner* const> rest);
  void order_for_quota(const Roll& roll);
  bool make_up_quota();
  void take_all_in(DomainId domain, const Roll& roll);
  void spare_needless(DomainId domain, Placement& placement);
  std::vector<DomainId> domains() const;
  bool needs_every_victim();
  bool improves(const Loss& loss) const;
  Placement place();
  NodeSet keep_to(const Placement& placement);
  bool is_peer(NodeId node, const Slot& other) const;
  void keep(Placement placement);

  const Scene& scene_;
  const Work& work_;
  const Workload& spec_;
  const Charges& charges_;
  const Terms terms_;
  const Request request_;
  const Part& guide_;       // its largest pod set, by which room is counted
  bool has_peers_ = false;  // by plain terms
  Rivals rivals_;

  Rights rights_;
  std::vector<QueueId> queues_;
  Disruptions disruptions_;
  Trial trial_;
  Clearing clearing_;
  Roll quota_roll_;  // those that give back quota, the least loss for it first
  std::optional<Preemption> best_;
  // Than what is being searched.
  bool best_is_closer_ = false;
  std::optional<Loss> loss_of_fairer_;
  bool could_have_quota_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
