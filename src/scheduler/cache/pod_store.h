#pragma once

#include <string_view>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include "model/serial_hash.h"
#include "scheduler/cache/id_sequence.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Every pod in the cluster, by id and by name. A record keeps its address until it is taken out.
class PodStore {
 public:
  using Name = std::pair<std::string_view, std::string_view>;  // namespace and name

  explicit PodStore(IdSequence& ids) : ids_(ids) {}

  static Name name_of(const dialects::ObjectMeta& pod) { return {pod.ns, pod.name}; }

  // Each lookup returns null if there is no such pod.
  PodRecord* find(PodId id) {
    const auto entry = records_.find(id);
    return entry == records_.end() ? nullptr : &entry->second;
  }
  const PodRecord* find(PodId id) const {
    const auto entry = records_.find(id);
    return entry == records_.end() ? nullptr : &entry->second;
  }
  PodRecord* find(Name name) const {
    const auto entry = by_name_.find(name);
    return entry == by_name_.end() ? nullptr : *entry;
  }

  // Adds a record that has only its id and its name. The name must not change afterwards.
  PodRecord& add(const dialects::ObjectMeta& pod) {
    const PodId id = ids_.next_pod();
    PodRecord& record = records_[id];
    record.id = id;
    record.pod.metadata.ns = pod.ns;
    record.pod.metadata.name = pod.name;
    by_name_.insert(&record);
    return record;
  }

  PodRecord take(PodRecord& record) {
    by_name_.erase(&record);
    return std::move(records_.extract(record.id).mapped());
  }

  auto begin() const { return records_.begin(); }
  auto end() const { return records_.end(); }

 private:
  // Hashes a record by the name that it already holds. Copies of the names would take a twentieth
  // of the process's memory.
  struct ByName {
    using is_transparent = void;

    static Name key(Name name) { return name; }
    static Name key(const PodRecord* record) { return name_of(record->pod.metadata); }
    size_t operator()(const auto& one) const { return absl::HashOf(key(one)); }
    bool operator()(const auto& left, const auto& right) const { return key(left) == key(right); }
  };

  IdSequence& ids_;
  absl::node_hash_map<PodId, PodRecord, SerialHash> records_;
  absl::flat_hash_set<PodRecord*, ByName, ByName> by_name_;
};

}  // namespace muster::cache
