#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/ledger/slot.h"

namespace muster::engine {

// Says which pods to count for an inter-pod term: those that the term selects, or those that have
// the term.
struct PodCountQuery {
  enum class Counts {
    Matches,         // pods that pass every filter
    PresentMatches,  // the same, without pods that are only nominated
    StayingMatches,  // the same, without terminating pods
    Holders,         // pods that have a term with this filter, key and penalty
  };

  Counts counts = Counts::Matches;
  std::vector<PodFilter> filters = {};  // already passed through PodProfile::resolve
  std::string topology_key = {};
  int penalty = 0;  // 0 for required anti-affinity; negative for preferred affinity
  std::vector<std::string> group_labels = {};  // set for an ExclusiveTopology term

  bool counts_groups() const { return !group_labels.empty(); }
  auto operator<=>(const PodCountQuery&) const = default;
};

// The result of a PodCountQuery, by node.
struct PodCounts {
  absl::btree_map<NodeId, int32_t> pods;
  // Filled only if the query has groups.
  absl::btree_map<std::pair<NodeId, ExclusiveGroupId>, int32_t> pods_by_group;
  // Equal counts have equal fingerprints, so a transaction that is rolled back does not look like a
  // change.
  uint64_t fingerprint = 0;
};

// Counts pods per node for the affinity and spread terms in use. It counts by node, not by domain,
// so that relabelling a node changes nothing here.
class PodCountIndex {
 public:
  using Entry = std::pair<const PodCountQuery, std::shared_ptr<PodCounts>>;

  // The query that counts the pods which have the term `resolved`. Returns nothing for a term that
  // does not affect the placement of other pods.
  static std::optional<PodCountQuery> holders_of(const InterPodTerm& resolved);

  // A sign of 1 adds the slot to the counts, and -1 removes it.
  void count(const Slot& slot, int sign);
  // A sign of 1 is for a slot that the ledger has created, and -1 for one that it destroys.
  void index(SlotId id, const PodProfile& pod, int sign);
  void set_namespace(const std::string& name, Labels labels, std::span<const Slot> slots);

  // The result stays up to date while it is held. It is also cached for a while afterwards.
  std::shared_ptr<const PodCounts> count_pods(const PodCountQuery& query,
                                              std::span<const Slot> slots);
  // The terms of placed pods that select this pod.
  std::vector<const Entry*> held_terms_about(const PodProfile& pod) const;
  bool has_held_terms() const { return held_terms_ > 0; }

  bool selects(const PodCountQuery& query, const PodProfile& pod) const;
  // Whether an ExclusiveTopology term of either pod keeps them out of one domain of this label.
  bool exclude_each_other(const PodProfile& one, const PodProfile& other,
                          const std::string& key) const;

 private:
  using Entries = std::map<PodCountQuery, std::shared_ptr<PodCounts>>;
  using SlotsByValue = absl::flat_hash_map<std::string, absl::flat_hash_set<SlotId>>;

  template <typename Visit>
  void for_each_selecting(const PodProfile& pod, const Visit& visit) const;
  Entries::iterator insert(const PodCountQuery& query);
  Entries::iterator erase(Entries::iterator entry);
  void recount(const Entry& entry, std::span<const Slot> slots);
  const SlotsByValue& slots_by_value(const std::string& key, std::span<const Slot> slots);
  void drop_unused();

  Entries entries_;
  // Most queries name a label that a pod must have, so a pod is tested against few of them.
  absl::flat_hash_map<Labels::Entry, std::vector<const Entry*>> by_label_;
  // For each label key that queries name, the slots that have it. A new query reads only these.
  std::map<std::string, SlotsByValue> slots_by_label_;
  absl::flat_hash_map<std::string, Labels> namespaces_;
  size_t held_terms_ = 0;
  size_t next_sweep_ = 0;
};

}  // namespace muster::engine
