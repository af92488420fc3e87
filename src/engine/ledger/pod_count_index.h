#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "engine/ledger/slot.h"

namespace muster::engine {

// Which pods a term is about, and whether those or the pods that have the term are counted.
struct PodCountQuery {
  enum class Counts {
    Matches,         // pods that pass every filter
    PresentMatches,  // ... and are on the node already, not just nominated for it
    StayingMatches,  // ... and are not terminating
    Holders,         // pods that have a term with this filter, key and penalty
  };

  Counts counts = Counts::Matches;
  std::vector<PodFilter> filters = {};  // resolved: see PodProfile::resolve
  std::string topology_key = {};
  int penalty = 0;  // 0: required anti-affinity; below 0: a wish for company
  std::vector<std::string> group_labels = {};  // of an ExclusiveTopology term

  bool counts_groups() const { return !group_labels.empty(); }
  auto operator<=>(const PodCountQuery&) const = default;
};

struct PodCounts {
  absl::btree_map<NodeId, int32_t> pods;
  absl::btree_map<std::pair<NodeId, ExclusiveGroupId>, int32_t>
      pods_by_group;  // if its query has groups
  // Equal tallies have equal fingerprints, so a trial that is rolled back leaves no trace.
  uint64_t fingerprint = 0;
};

// Counts pods per node for the affinity and spread terms in use. It counts by node, not by domain,
// so that relabelling a node changes nothing here.
class PodCountIndex {
 public:
  using Entry = std::pair<const PodCountQuery, std::shared_ptr<PodCounts>>;

  // The query under which a pod that has `resolved` is counted; none for a term that does not
  // concern other pods' placement.
  static std::optional<PodCountQuery> holders_of(const InterPodTerm& resolved);

  // A sign of 1 counts the slot and -1 stops counting it.
  void count(const Slot& slot, int sign);
  void set_namespace(const std::string& name, Labels labels, std::span<const Slot> slots);

  // Kept up to date while the result is held, and for a while after.
  std::shared_ptr<const PodCounts> count_pods(const PodCountQuery& query,
                                              std::span<const Slot> slots);
  // The terms of placed pods that are about this pod.
  std::vector<const Entry*> held_terms_about(const PodProfile& pod) const;
  bool has_held_terms() const { return held_terms_ > 0; }

  bool selects(const PodCountQuery& query, const PodProfile& pod) const;
  // Whether an ExclusiveTopology term of either pod keeps them out of one domain of this label.
  bool exclude_each_other(const PodProfile& one, const PodProfile& other,
                          const std::string& key) const;

 private:
  using Entries = std::map<PodCountQuery, std::shared_ptr<PodCounts>>;

  template <typename Visit>
  void for_each_selecting(const PodProfile& pod, const Visit& visit) const;
  Entries::iterator insert(const PodCountQuery& query);
  Entries::iterator erase(Entries::iterator entry);
  void recount(const Entry& entry, std::span<const Slot> slots) const;
  void drop_unused();

  Entries entries_;
  // Most queries name a label that a pod must have, so a pod is tested against few of them.
  absl::flat_hash_map<Labels::Entry, std::vector<const Entry*>> by_label_;
  absl::flat_hash_map<std::string, Labels> namespaces_;
  size_t held_terms_ = 0;
  size_t next_sweep_ = 0;
};

}  // namespace muster::engine
