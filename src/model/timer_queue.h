#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "model/time.h"

namespace muster {

// Keys, each with one due time. Keys that are due at the same instant come out in key order.
template <typename Key>
class TimerQueue {
 public:
  // Replaces the key's due time. `kNever` removes the key.
  void set(const Key& key, Time due) {
    erase(key);
    if (due == kNever) return;
    times_.emplace(key, due);
    order_.emplace(due, key);
  }

  // Like `set`, but keeps an earlier due time.
  void set_no_later_than(const Key& key, Time latest) { set(key, std::min(latest, due(key))); }

  void erase(const Key& key) {
    if (const auto entry = times_.extract(key)) order_.erase({entry.mapped(), key});
  }

  Time due(const Key& key) const {
    const auto entry = times_.find(key);
    return entry == times_.end() ? kNever : entry->second;
  }

  int64_t size() const { return std::ssize(times_); }
  Time next_deadline() const { return order_.empty() ? kNever : order_.begin()->first; }

  // Removes and returns the earliest key that is due by `now`.
  std::optional<Key> take_due(Time now) {
    if (next_deadline() > now) return std::nullopt;
    Key key = order_.begin()->second;
    erase(key);
    return key;
  }

 private:
  absl::flat_hash_map<Key, Time> times_;
  absl::btree_set<std::pair<Time, Key>> order_;
};

}  // namespace muster
