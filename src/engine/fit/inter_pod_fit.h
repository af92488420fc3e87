#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "engine/fit/domain_pod_counter.h"
#include "engine/fit/label_domains.h"
#include "engine/fit/obstacle.h"
#include "engine/ledger/ledger.h"

namespace muster::engine {

// The one test of affinity, anti-affinity, spread and exclusive topology: for the pods of one
// attempt, against placed pods and against each other. Pods are named by their index in the list
// that it was made from.
class InterPodFit {
 public:
  // Every pod is tested against every term, so the different terms of one workload are limited.
  static constexpr size_t kMaxTerms = 128;

  // False for most pods, which then need no InterPodFit at all.
  static bool concerns(const Ledger& ledger, const PodProfile& pod);
  // Whether a term concerns it that is plain, and so no exclusive topology.
  static bool has_ordinary_terms(const Ledger& ledger, const PodProfile& pod);
  // Whether no term can mind that the pod takes the place of the one that is on the ledger.
  static bool may_replace(const Ledger& ledger, const PodProfile& placed, const PodProfile& pod);
  // Whether an exclusive topology of the first takes the other for a pod of another group.
  static bool differ_in_group(const Ledger& ledger, const PodProfile& one, const PodProfile& other);
  // Whether a plain term of either pod selects the labels of the other, in whichever namespace.
  static bool may_concern(const PodProfile& one, const PodProfile& other);

  InterPodFit(Ledger& ledger, LabelDomainCache& labels, std::span<const PodProfile* const> pods);

  // A term takes up to two counters: the pods that it is about, and those that have it.
  bool has_too_many_terms() const { return own_counters_ > 2 * kMaxTerms; }
  std::vector<std::shared_ptr<const PodCounts>> pod_counts() const;

  std::optional<Obstacle::Kind> obstacle(size_t pod, NodeId node) const;
  // The label in whose domain around the node the pod has rivals; null if there is none.
  const std::string* conflicting_level(size_t pod, NodeId node) const;
  int32_t penalty(size_t pod, NodeId node) const;
  // A sign of 1 puts the pod on the node and -1 takes it off.
  void count(size_t pod, NodeId node, int sign);

  // Whether the two can change places without any term noticing.
  bool are_equivalent(size_t pod, size_t other) const;
  // Whether they can once their whole groups do: those are the same, or have no pod anywhere yet.
  bool in_equivalent_groups(size_t pod, size_t other) const;
  // Whether placing more pods like this one can open a node to it, or change its penalties.
  bool can_gain_nodes(size_t pod) const;
  // Whether the same nodes may pass or fail by the order in which the pods come.
  bool depends_on_order() const;
  bool has_self_anti_affinity(size_t pod) const;
  bool has_penalty(size_t pod) const;
  bool has_changing_penalty(size_t pod) const;
  // Whether the pod needs the company of a pod in the attempt, and none of `earlier` is such a pod.
  bool awaits_affinity_target(size_t pod, std::span<const size_t> earlier) const;

  // Lowers `room`, a count per node, to what `need` pods like this one could ever use. Returns the
  // most that fit in one of the domains that were ruled out as too small for all of them.
  int32_t bound(size_t pod, int32_t need, std::span<int32_t> room) const;

 private:
  struct Check {
    size_t counter;
    Obstacle::Kind kind;
    int32_t penalty = 0;  // per pod counted; 0 for a hard term
    int32_t max_skew = 0;
    int32_t min_domains = 0;
    auto operator<=>(const Check&) const = default;
  };

  struct Role {
    std::vector<Check> checks;
    std::vector<size_t> feeds;  // the counters that such a pod adds to, in order
    auto operator<=>(const Role&) const = default;

    bool counted_by(const Check& check) const;
  };

  struct Counter {
    PodCountQuery query;
    std::shared_ptr<const PodCounts> counts;
    DomainPodCounter pods;
    std::string key;
    std::vector<ExclusiveGroupId> groups = {};  // by pod, if the query has groups
    bool fed = false;                           // by some pod of the attempt
    bool fed_by_outsider = false;               // ... that is not itself bound by this counter
  };

  // A spread term counts only on the nodes that its pod could use, so its shape is in the key.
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
