#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <utility>

namespace muster::loop {

// Says whether a replica may decide and write: only while it leads and every watch has synced. A
// replica whose cache lags could give away capacity that the leader before it has already used.
class WriteGate {
 public:
  // `holds_lease` is asked before each write, because a lease can run out in the middle of a turn.
  explicit WriteGate(std::function<bool()> holds_lease) : holds_lease_(std::move(holds_lease)) {}

  // The caller numbers its watches, and reports each one as not synced before the first turn.
  void set_synced(size_t watch, bool is_synced) {
    if (is_synced) {
      unsynced_.erase(watch);
    } else {
      unsynced_.insert(watch);
    }
  }
  // The caller must first report as not synced the watches that carry the last leader's writes,
  // until they have caught up. `dialects::bears_decisions` says which those are.
  void set_elected() { is_elected_ = true; }

  bool is_elected() const { return is_elected_; }
  bool is_synced() const { return unsynced_.empty(); }
  bool is_open() const { return is_elected_ && is_synced() && holds_lease_(); }

 private:
  std::function<bool()> holds_lease_;
  std::set<size_t> unsynced_;
  bool is_elected_ = false;
};

}  // namespace muster::loop
