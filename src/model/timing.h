#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

#include "model/time.h"

namespace muster {

// When a workload saves its progress.
struct Checkpoints {
  Duration interval = {};  // counted from the start; zero if the workload declares none
  Time stamped = {};       // the latest checkpoint that the workload has reported

  // The last checkpoint of a run that began at `start`: an eviction loses the work done since then.
  // A stamp that is further in the future than clock skew explains is ignored.
  Time last(Time start, Time now) const {
    const bool is_regular = interval > Duration::zero() && start < now;
    const Time regular = is_regular ? now - (now - start) % interval : start;
    const bool is_past = stamped <= now + std::chrono::minutes(5);
    return std::min(now, is_past ? std::max(regular, stamped) : regular);
  }
  bool operator==(const Checkpoints&) const = default;
};

// When a workload may start, how long it runs, and how it may be interrupted.
struct Timing {
  std::optional<Duration> limit = {};     // it is stopped this long after its start
  std::optional<Duration> expected = {};  // an estimate, which is not enforced
  // Without `expected`, the estimate comes from earlier runs with this key.
  std::string runtime_key = {};
  Duration grace_period = {};
  // It may start as a guest on reserved capacity, and be evicted when that is due.
  bool backfills = false;
  bool restartable = false;  // it may be moved to other nodes
  bool is_service = false;   // it runs until it is deleted
  Checkpoints checkpoints = {};
  Time not_before = {};
  // From this time it gets a reservation, ahead of workloads that have only waited long.
  Time due = kNever;
  Duration protection = {};  // how long after its start it cannot be evicted

  // The latest time at which a run that began at `start` has left its nodes.
  Time latest_end(Time start) const { return limit ? start + *limit + grace_period : kNever; }
  bool operator==(const Timing&) const = default;
};

}  // namespace muster
