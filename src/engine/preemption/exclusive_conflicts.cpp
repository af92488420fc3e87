#include "engine/preemption/exclusive_conflicts.h"

#include <algorithm>
#include <set>

namespace muster::engine {

ExclusiveConflicts::ExclusiveConflicts(const Ledger& ledger, LabelDomainCache& labels,
                                       const PlacementRequest& request)
    : ledger_(ledger) {
  std::set<std::pair<uint32_t, bool>> sampled;
  for (const PodToPlace& to_place : request.pods) {
    const PodProfile& pod = *to_place.member->profile;
    const bool is_exclusive = pod.shape->has_exclusive_topology();
    if (!is_exclusive && !ledger.pod_count_index().has_held_terms()) continue;
    if (!sampled.emplace(to_place.group, is_exclusive).second) continue;
    samples_.push_back(&pod);
    for (const InterPodTerm& term : pod.shape->inter_pod_terms) {
      if (term.is_exclusive()) add_level(labels, term.topology_key);
    }
    for (const PodCountIndex::Entry* held : ledger.pod_count_index().held_terms_about(pod)) {
      if (held->first.counts_groups()) add_level(labels, held->first.topology_key);
    }
  }
}

void ExclusiveConflicts::add_level(LabelDomainCache& labels, const std::string& key) {
  if (std::ranges::count(levels_, key, &Level::key) == 0)
    levels_.push_back({key, labels.get(ledger_, key)});
}

bool ExclusiveConflicts::Level::wants(NodeId node) const {
  const uint32_t domain = node < domains->of_node.size() ? domains->of_node[node] : kNone;
  return domain < is_wanted.size() && is_wanted[domain];
}

void ExclusiveConflicts::restrict_to(const NodeSet& nodes) {
  for (Level& level : levels_) {
    level.is_wanted.assign(level.domains->count, false);
    for (const NodeId node : nodes) {
      if (const uint32_t domain = level.domains->of_node[node]; domain != kNone)
        level.is_wanted[domain] = true;
    }
  }
}

bool ExclusiveConflicts::conflicts(NodeId node, const PodProfile& pod) const {
  return std::ranges::any_of(levels_, [&](const Level& level) {
    return level.wants(node) && std::ranges::any_of(samples_, [&](const PodProfile* own) {
             return ledger_.pod_count_index().exclude_each_other(*own, pod, level.key);
           });
  });
}

std::vector<SlotId> ExclusiveConflicts::conflicting_slots() const {
  std::vector<SlotId> slots;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node) {
    if (std::ranges::none_of(levels_, [&](const Level& one) { return one.wants(node); })) continue;
    std::ranges::copy_if(ledger_.slots_on(node), std::back_inserter(slots),
                         [&](SlotId id) { return conflicts(node, *ledger_.slot(id).profile); });
  }
  return slots;
}

}  // namespace muster::engine
