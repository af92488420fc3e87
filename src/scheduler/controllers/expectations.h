#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "model/time.h"

namespace muster::controllers {

// The writes that a controller has sent and the cache may not show yet, like the expectations of
// Kubernetes' own controllers. A sync that reads a stale cache would otherwise repeat them.
//
// An expectation ends when the controller sees the write's effect and erases it, or when the object
// has left the resourceVersion that the write was made from. It also times out, so that a write
// whose effect never shows is sent again.
template <typename Key>
class Expectations {
 public:
  // Without a timeout, expectations never expire.
  explicit Expectations(std::optional<Duration> timeout = std::nullopt) : timeout_(timeout) {}

  // Records a write, in place of any earlier one for the key.
  void expect(const Key& key, Time now, std::string_view version = {}) {
    entries_[key] = {std::string(version), timeout_ ? now + *timeout_ : kNever};
  }

  // Records a write and returns true, unless the same write is pending.
  bool try_expect(const Key& key, Time now, std::string_view version = {}) {
    if (is_pending(key, now, version)) return false;
    expect(key, now, version);
    return true;
  }

  // Whether a write that was made from this version has yet to time out.
  bool is_pending(const Key& key, Time now, std::string_view version = {}) const {
    const auto entry = entries_.find(key);
    return entry != entries_.end() && entry->second.version == version &&
           now < entry->second.deadline;
  }

  // Whether a write was recorded and has not been erased, even if it has timed out.
  bool contains(const Key& key) const { return entries_.contains(key); }

  // When the key's write may be sent again. `kNever` if there is no such write.
  Time deadline(const Key& key) const {
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? kNever : entry->second.deadline;
  }

  // Moves the deadline of the key's write, if there is one: for example to retry after a failure.
  void set_deadline(const Key& key, Time deadline) {
    if (const auto entry = entries_.find(key); entry != entries_.end())
      entry->second.deadline = deadline;
  }

  void erase(const Key& key) {
    if (!entries_.empty()) entries_.erase(key);
  }

  void erase_expired(Time now) {
    absl::erase_if(entries_, [now](const auto& entry) { return entry.second.deadline <= now; });
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::string version = {};
    Time deadline = kNever;
  };

  std::optional<Duration> timeout_;
  absl::flat_hash_map<Key, Entry> entries_;
};

}  // namespace muster::controllers
