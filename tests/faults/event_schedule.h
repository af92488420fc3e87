#pragma once

#include <functional>
#include <map>

#include "model/time.h"

namespace muster::faults {

// Events to run in the future. Those of one instant run in the order in which they were added.
class EventSchedule {
 public:
  void at(Time time, std::function<void()> event) { events_.emplace(time, std::move(event)); }
  Time next_deadline() const { return events_.empty() ? kNever : events_.begin()->first; }

  // Returns whether anything was due.
  bool run_one(Time now) {
    if (next_deadline() > now) return false;
    events_.extract(events_.begin()).mapped()();
    return true;
  }

 private:
  std::multimap<Time, std::function<void()>> events_;
};

}  // namespace muster::faults
