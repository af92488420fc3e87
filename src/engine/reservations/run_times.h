#pragma once

#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "model/workload.h"

namespace muster::engine {

// How long workloads are expected to run.
class RunTimes {
 public:
  // Takes the latest runs, or none to forget the likeness. Returns the running workloads whose ends
  // go by it.
  std::vector<WorkloadId> record(const std::string& runtime_key, std::vector<Duration> runs);
  void watch(const std::string& runtime_key, WorkloadId id) { watchers_.emplace(runtime_key, id); }
  void unwatch(const std::string& runtime_key, WorkloadId id) {
    watchers_.erase({runtime_key, id});
  }

  // When work that started then will have left its nodes. An estimate that has been overrun by
  // `now` gives way to the limit, and a limit to kNever.
  Time end_of(const Timing& timing, Time start, Time now) const;
  // Whether it has no known end, or one too late for others to wait for.
  bool is_endless(const Timing& timing) const;
  // Of all runs that it has learnt of, whatever they were like.
  Duration longest() const;

 private:
  struct History {
    Duration median = {};  // of the latest, which one odd run does not move
    Duration longest = {};
  };

  absl::flat_hash_map<std::string, History> histories_;
  absl::btree_set<std::pair<std::string, WorkloadId>> watchers_;
};

}  // namespace muster::engine
