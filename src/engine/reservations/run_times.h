#pragma once

#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "model/workload.h"

namespace muster::engine {

// Estimates how long workloads will run, from their own timing or from earlier runs with the same
// runtime key.
class RunTimes {
 public:
  // Sets the latest run times for a key, or forgets the key if there are none. Returns the watching
  // workloads whose expected ends must be recomputed.
  std::vector<WorkloadId> record(const std::string& runtime_key, std::vector<Duration> runs);
  void watch(const std::string& runtime_key, WorkloadId id) { watchers_.emplace(runtime_key, id); }
  void unwatch(const std::string& runtime_key, WorkloadId id) {
    watchers_.erase({runtime_key, id});
  }

  // When a workload that started at `start` will have left its nodes. If it has overrun its
  // estimate by `now`, the result is its time limit, and if it has overrun that, kNever.
  Time end_of(const Timing& timing, Time start, Time now) const;
  // Whether the workload has no known end, or one too late for others to wait for.
  bool is_endless(const Timing& timing) const;
  // The longest recorded run, under any key.
  Duration longest() const;

 private:
  struct History {
    Duration median = {};  // of the latest runs, so that one odd run does not move the estimate
    Duration longest = {};
  };

  absl::flat_hash_map<std::string, History> histories_;
  absl::btree_set<std::pair<std::string, WorkloadId>> watchers_;
};

}  // namespace muster::engine
