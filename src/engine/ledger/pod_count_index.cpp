#include "engine/ledger/pod_count_index.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Counts = PodCountQuery::Counts;

// About this many counts are kept after their last user has gone, because building one may read
// every slot.
constexpr size_t kMaxUnusedCounts = 256;
// Each indexed key costs every new slot a lookup.
constexpr size_t kMaxIndexedKeys = 16;

// A label that every selected pod has, or the empty label if there is none.
Labels::Entry required_label(const PodCountQuery& query) {
  for (const Requirement& rule : query.filters.front().labels) {
    if (rule.op == Operator::In && rule.values.size() == 1) return {rule.key, rule.values[0]};
  }
  return {};
}

bool counts_state(Counts counts, Slot::State state) {
  return counts == Counts::Matches ||
         (counts == Counts::PresentMatches && state != Slot::State::Nominated) ||
         (counts == Counts::StayingMatches && state != Slot::State::Terminating);
}

void adjust(const PodCountIndex::Entry& entry, const Slot& slot, int sign) {
  PodCounts& counts = *entry.second;
  const NodeId node = slot.node;
  if ((counts.pods[node] += sign) == 0) counts.pods.erase(node);
  uint64_t mixed = (node + uint64_t{1}) * 0x9e3779b97f4a7c15;
  if (entry.first.counts_groups()) {
    const std::pair place(node, slot.profile->group_by(entry.first.group_labels));
    if ((counts.pods_by_group[place] += sign) == 0) counts.pods_by_group.erase(place);
    mixed += static_cast<uint64_t>(place.second);
  }
  mixed = (mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9;
  counts.fingerprint += static_cast<uint64_t>(sign) * (mixed ^ (mixed >> 29));
}

}  // namespace

std::optional<PodCountQuery> PodCountIndex::holders_of(const InterPodTerm& resolved) {
  const bool repels = resolved.kind == InterPodTerm::Kind::AntiAffinity || resolved.is_exclusive();
  const bool attracts = resolved.kind == InterPodTerm::Kind::Affinity && !resolved.required();
  if (!repels && !attracts) return std::nullopt;
  return PodCountQuery{Counts::Holders,
                       {resolved.pods},
                       resolved.topology_key,
                       repels ? resolved.weight : -resolved.weight,
                       resolved.group_labels};
}

template <typename Visit>
void PodCountIndex::for_each_selecting(const PodProfile& pod, const Visit& visit) const {
  if (entries_.empty()) return;
  const auto visit_indexed = [&](const Labels::Entry& label) {
    const auto indexed = by_label_.find(label);
    if (indexed == by_label_.end()) return;
    for (const Entry* entry : indexed->second) {
      if (selects(entry->first, pod)) visit(*entry);
    }
  };
  visit_indexed({});
  for (const Labels::Entry& label : pod.labels) {
    if (label != Labels::Entry{}) visit_indexed(label);
  }
}

void PodCountIndex::count(const Slot& slot, int sign) {
  for_each_selecting(*slot.profile, [&](const Entry& entry) {
    if (counts_state(entry.first.counts, slot.state)) adjust(entry, slot, sign);
  });
  for (const InterPodTerm& term : slot.shape().inter_pod_terms) {
    const std::optional<PodCountQuery> query = holders_of(slot.profile->resolve(term));
    if (!query) continue;
    auto entry = entries_.find(*query);
    if (entry == entries_.end()) entry = insert(*query);
    adjust(*entry, slot, sign);
    if (entry->second->pods.empty() && entry->second.use_count() == 1) erase(entry);
  }
}

void PodCountIndex::index(SlotId id, const PodProfile& pod, int sign) {
  for (auto& [key, by_value] : slots_by_label_) {
    const std::string* value = pod.labels.find(key);
    if (!value) continue;
    absl::flat_hash_set<SlotId>& ids = by_value[*value];
    if (sign > 0) {
      ids.insert(id);
    } else if (ids.erase(id); ids.empty()) {
      by_value.erase(*value);
    }
  }
}

void PodCountIndex::set_namespace(const std::string& name, Labels labels,
                                  std::span<const Slot> slots) {
  if (labels == Labels{}) {
    namespaces_.erase(name);
  } else {
    namespaces_[name] = std::move(labels);
  }
  const auto reads_labels = [](const PodFilter& filter) {
    return filter.namespace_labels.has_value();
  };
  for (const Entry& entry : entries_) {
    if (std::ranges::any_of(entry.first.filters, reads_labels)) recount(entry, slots);
  }
}

std::shared_ptr<const PodCounts> PodCountIndex::count_pods(const PodCountQuery& query,
                                                           std::span<const Slot> slots) {
  if (const auto known = entries_.find(query); known != entries_.end()) return known->second;
  if (entries_.size() >= next_sweep_) drop_unused();
  const auto entry = insert(query);
  recount(*entry, slots);
  return entry->second;
}

std::vector<const PodCountIndex::Entry*> PodCountIndex::held_terms_about(
    const PodProfile& pod) const {
  std::vector<const Entry*> terms;
  for_each_selecting(pod, [&](const Entry& entry) {
    if (entry.first.counts == Counts::Holders && !entry.second->pods.empty())
      terms.push_back(&entry);
  });
  return terms;
}

bool PodCountIndex::selects(const PodCountQuery& query, const PodProfile& pod) const {
  const auto in_scope = [&](const PodFilter& filter) {
    if (std::ranges::find(filter.namespaces, pod.ns) != filter.namespaces.end()) return true;
    if (!filter.namespace_labels) return false;
    // The API server gives every namespace this label, so a namespace can be selected by name
    // before its object has been seen.
    const auto known = namespaces_.find(pod.ns);
    return known == namespaces_.end()
               ? matches(*filter.namespace_labels, {{std::string(kNamespaceNameLabel), pod.ns}})
               : matches(*filter.namespace_labels, known->second);
  };
  return std::ranges::all_of(query.filters, [&](const PodFilter& filter) {
    return in_scope(filter) && matches(filter.labels, pod.labels);
  });
}

bool PodCountIndex::exclude_each_other(const PodProfile& one, const PodProfile& other,
                                       const std::string& key) const {
  const auto excludes = [&](const PodProfile& holder, const PodProfile& pod) {
    return std::ranges::any_of(holder.shape->inter_pod_terms, [&](const InterPodTerm& term) {
      return term.is_exclusive() && term.topology_key == key &&
             selects(*holders_of(holder.resolve(term)), pod) &&
             holder.group_by(term.group_labels) != pod.group_by(term.group_labels);
    });
  };
  return excludes(one, other) || excludes(other, one);
}

PodCountIndex::Entries::iterator PodCountIndex::insert(const PodCountQuery& query) {
  const auto entry = entries_.emplace(query, std::make_shared<PodCounts>()).first;
  by_label_[required_label(query)].push_back(&*entry);
  held_terms_ += query.counts == Counts::Holders ? 1 : 0;
  return entry;
}

PodCountIndex::Entries::iterator PodCountIndex::erase(Entries::iterator entry) {
  const auto indexed = by_label_.find(required_label(entry->first));
  std::erase(indexed->second, &*entry);
  if (indexed->second.empty()) by_label_.erase(indexed);
  held_terms_ -= entry->first.counts == Counts::Holders ? 1 : 0;
  return entries_.erase(entry);
}

// Counts add up in any order, so the hash order of the slots does not matter.
void PodCountIndex::recount(const Entry& entry, std::span<const Slot> slots) {
  const PodCountQuery& query = entry.first;
  if (query.counts == Counts::Holders) return;
  *entry.second = {};
  const auto count_if_selected = [&](const Slot& slot) {
    if (slot.node != kNone && counts_state(query.counts, slot.state) &&
        selects(query, *slot.profile))
      adjust(entry, slot, 1);
  };
  const auto [key, value] = required_label(query);
  if (key.empty()) {
    std::ranges::for_each(slots, count_if_selected);
  } else if (const SlotsByValue& by_value = slots_by_value(key, slots); by_value.contains(value)) {
    for (const SlotId id : by_value.at(value)) count_if_selected(slots[id]);
  }
}

const PodCountIndex::SlotsByValue& PodCountIndex::slots_by_value(const std::string& key,
                                                                 std::span<const Slot> slots) {
  if (const auto known = slots_by_label_.find(key); known != slots_by_label_.end())
    return known->second;
  if (slots_by_label_.size() == kMaxIndexedKeys) slots_by_label_.clear();
  SlotsByValue& by_value = slots_by_label_[key];
  for (SlotId id = 0; id < slots.size(); ++id) {
    if (const std::string* value =
            slots[id].profile ? slots[id].profile->labels.find(key) : nullptr)
      by_value[*value].insert(id);
  }
  return by_value;
}

void PodCountIndex::drop_unused() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const bool has_holders = entry->first.counts == Counts::Holders && !entry->second->pods.empty();
    entry = has_holders || entry->second.use_count() > 1 ? std::next(entry) : erase(entry);
  }
  next_sweep_ = 2 * entries_.size() + kMaxUnusedCounts;
}

}  // namespace muster::engine
