#pragma once

#include <algorithm>

#include "model/time.h"

namespace muster::controllers {

// Schedules the syncs of a controller that looks at all its objects at once, and so has no keys for
// a WorkQueue. Any number of requests lead to one sync.
class SyncTimer {
 public:
  explicit SyncTimer(Duration min_interval = {}, Time first_sync = kNever)
      : min_interval_(min_interval), due_(first_sync) {}

  void set_min_interval(Duration interval) { min_interval_ = interval; }

  // Asks for a sync as soon as `min_interval` has passed since the last one.
  void request(Time now) { request_at(std::max(now, last_sync_ + min_interval_)); }

  // Asks for a sync no later than `time`, whatever the minimum interval.
  void request_at(Time time) { due_ = std::min(due_, time); }

  // Whether a sync is due. If so, the caller must run it, and all requests count as served.
  bool take_due(Time now) {
    if (due_ > now) return false;
    due_ = kNever;
    last_sync_ = now;
    return true;
  }

  Time next_deadline() const { return due_; }
  Time last_sync() const { return last_sync_; }

 private:
  Duration min_interval_;
  Time due_;
  Time last_sync_ = {};
};

}  // namespace muster::controllers
