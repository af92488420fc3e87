#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "engine/fit/domain_pod_counter.h"
#include "engine/fit/label_domain_cache.h"
#include "engine/fit/obstacle.h"
#include "engine/ledger/ledger.h"

namespace muster::engine {

// The only test of pod affinity, anti-affinity, topology spread and exclusive topology. It checks
// the pods of one placement attempt against the placed pods and against each other. A `pod`
// argument is an index into the list that the constructor was given.
class InterPodFit {
 public:
  // Every pod is tested against every term, so a workload may have only this many distinct terms.
  static constexpr size_t kMaxTerms = 128;

  // Whether the pod has a term, or a placed pod's term selects it. This is false for most pods,
  // which then need no InterPodFit.
  static bool concerns(const Ledger& ledger, const PodProfile& pod);
  // Like `concerns`, but ignoring exclusive topologies.
  static bool has_ordinary_terms(const Ledger& ledger, const PodProfile& pod);
  // Whether `pod` can take over the slot of `placed` without any term being checked again.
  static bool may_replace(const Ledger& ledger, const PodProfile& placed, const PodProfile& pod);
  // Whether an exclusive topology of `one` treats `other` as a pod of a different group.
  static bool differ_in_group(const Ledger& ledger, const PodProfile& one, const PodProfile& other);
  // Whether an ordinary term of either pod selects the labels of the other, ignoring namespaces.
  static bool may_concern(const PodProfile& one, const PodProfile& other);

  InterPodFit(Ledger& ledger, LabelDomainCache& labels, std::span<const PodProfile* const> pods);

  // A term takes up to two counters: one for the pods that it selects, and one for those that have
  // it.
  bool has_too_many_terms() const { return own_counters_ > 2 * kMaxTerms; }
  std::vector<std::shared_ptr<const PodCounts>> pod_counts() const;

  std::optional<Obstacle::Kind> obstacle(size_t pod, NodeId node) const;
  // The topology key in whose domain around the node an exclusive topology forbids the pod, or null
  // if there is none.
  const std::string* conflicting_level(size_t pod, NodeId node) const;
  int32_t penalty(size_t pod, NodeId node) const;
  // A lower bound on the pod's penalty on any node.
  int32_t least_penalty(size_t pod) const;
  // A sign of 1 puts the pod on the node and -1 takes it off.
  void count(size_t pod, NodeId node, int sign);

  // Whether the two pods can swap nodes without changing the result of any term.
  bool are_equivalent(size_t first, size_t second) const;
  // Whether the two pods could swap nodes if their whole exclusive groups did: the groups are the
  // same, or neither has a placed pod.
  bool in_equivalent_groups(size_t pod, size_t other) const;
  // Whether placing more pods can make a node feasible for this one, as a hard spread term can.
  bool can_gain_nodes(size_t pod) const;
  // Whether the order in which the pods are placed can decide if a set of nodes is feasible.
  bool depends_on_order() const;
  bool has_self_anti_affinity(size_t pod) const;
  bool has_penalty(size_t pod) const;
  // Whether the pod's penalties change as other pods of the attempt are placed.
  bool has_changing_penalty(size_t pod) const;
  // Whether the pod's affinity needs another pod of the attempt, and none of `earlier` satisfies
  // it.
  bool awaits_affinity_target(size_t pod, std::span<const size_t> earlier) const;

  // Lowers `room`, a pod count per node, to what `need` pods like this one could ever use. Returns
  // the most pods that fit in any domain that was ruled out as too small for all of them.
  int32_t bound(size_t pod, int32_t need, std::span<int32_t> room) const;

 private:
  // One term that a pod must pass, or is scored by.
  struct Check {
    size_t counter;
    Obstacle::Kind kind;
    int32_t penalty = 0;  // per counted pod; 0 for a hard term
    int32_t max_skew = 0;
    int32_t min_domains = 0;
    auto operator<=>(const Check&) const = default;
  };

  // How a pod takes part in the terms. Equivalent pods share one Role.
  struct Role {
    std::vector<Check> checks;
    std::vector<size_t> feeds;  // the counters that count such a pod, ascending
    auto operator<=>(const Role&) const = default;

    bool counted_by(const Check& check) const;
  };

  struct Counter {
    PodCountQuery query;
    std::shared_ptr<const PodCounts> counts;
    DomainPodCounter pods;
    std::string key;
    std::vector<ExclusiveGroupId> groups = {};  // by pod, if the query has groups
    bool fed = false;                           // some pod of the attempt adds to it
    bool fed_by_outsider = false;               // one such pod is not itself checked against it
  };

  // A spread term counts pods only on the nodes that its own pod could use, so the key includes the
  // term's address, which identifies the shape.
  using CounterKey = std::tuple<PodCountQuery, std::string, const InterPodTerm*>;

  size_t counter_for(const PodCountQuery& query, const std::string& key,
                     const PodShape* spreading = nullptr, const InterPodTerm* spread = nullptr);
  Role own_role(const PodProfile& pod);
  void complete(Role& role, const PodProfile& pod) const;
  static void find_groups(Counter& counter, std::span<const PodProfile* const> pods);
  bool passes(size_t pod, const Check& check, NodeId node) const;
  bool has_exclusive_conflict(size_t pod, const Check& check, NodeId node) const;
  bool is_outside_group_domain(size_t pod, const Check& check, NodeId node) const;
  int32_t bound_by_affinity(const Check& check, int32_t need, std::span<int32_t> room) const;

  Ledger& ledger_;
  LabelDomainCache& labels_;
  std::vector<Counter> counters_;
  std::map<CounterKey, size_t> counter_index_;
  size_t own_counters_ = 0;
  std::set<Role> roles_;
  std::vector<const Role*> role_of_;
};

}  // namespace muster::engine
