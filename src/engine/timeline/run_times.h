#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "model/workload.h"

namespace muster::engine {

// How long workloads are expected to run.
class RunTimes {
 public:
  // Returns the running workloads whose ends go by this likeness. No time forgets it.
  std::vector<WorkloadId> learn(const std::string& likeness, std::optional<Duration> time);
  void follow(const std::string& likeness, WorkloadId id) { followers_.emplace(likeness, id); }
  void unfollow(const std::string& likeness, WorkloadId id) { followers_.erase({likeness, id}); }

  // When work that started then will have left its nodes. An estimate that has been overrun by
  // `now` gives way to the limit, and a limit to kNever.
  Time end_of(const Timing& timing, Time start, Time now) const;

 private:
  absl::flat_hash_map<std::string, Duration> learnt_;
  absl::btree_set<std::pair<std::string, WorkloadId>> followers_;
};

}  // namespace muster::engine
