#pragma once

#include <string_view>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "model/serial_hash.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Every pod, by id and by name. A record stays where it is until it is erased.
class PodStore {
 public:
  using Name = std::pair<std::string_view, std::string_view>;  // with its namespace

  static Name name_of(const dialects::ObjectMeta& pod) { return {pod.ns, pod.name}; }

  // Null for what does not exist.
  PodRecord* find(PodId id) {
    const auto entry = ground_truths_.find(id);
    return entry == ground_truths_.end() ? nullptr : &entry->second;
  }
  const PodRecord* find(PodId id) const {
    const auto entry = ground_truths_.find(id);
    return entry == ground_truths_.end() ? nullptr : &entry->second;
  }
  PodRecord* find(Name name) const {
    const auto entry = by_name_.find(name);
    return entry == by_name_.end() ? nullptr : *entry;
  }

  // The record has nothing but its id and its name, which must not change.
  PodRecord& add(PodId id, const dialects::ObjectMeta& pod) {
    PodRecord& ground_truth = ground_truths_[id];
    ground_truth.id = id;
    ground_truth.pod.metadata.ns = pod.ns;
    ground_truth.pod.metadata.name = pod.name;
    by_name_.insert(&ground_truth);
    return ground_truth;
  }

  PodRecord take(PodRecord& ground_truth) {
    by_name_.erase(&ground_truth);
    return std::move(ground_truths_.extract(ground_truth.id).mapped());
  }

  auto begin() const { return ground_truths_.begin(); }
  auto end() const { return ground_truths_.end(); }

 private:
  // The names are those in the records, as copies would be a twentieth of all memory.
  struct ByName {
    using is_transparent = void;

    static Name key(Name name) { return name; }
    static Name key(const PodRecord* ground_truth) { return name_of(ground_truth->pod.metadata); }
    size_t operator()(const auto& one) const { return absl::HashOf(key(one)); }
    bool operator()(const auto& left, const auto& right) const { return key(left) == key(right); }
  };

  absl::node_hash_map<PodId, PodRecord, SerialHash> ground_truths_;
  absl::flat_hash_set<PodRecord*, ByName, ByName> by_name_;
};

}  // namespace muster::cache
