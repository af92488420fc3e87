#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "dialects/multikueue/worker_copy.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers::multikueue {

// A period in which a worker's objects of one type cannot be watched.
struct WatchOutage {
  Time since;
  std::string cause = {};  // empty while the first list has not failed
};

// The copies of jobs in the worker clusters, and the health of the watches that report them.
class WorkerCache {
 public:
  using Copies = std::map<std::string, dialects::WorkerCopy>;  // by cluster

  // How promptly a worker has been answering requests for bids.
  struct WorkerLatency {
    int requests_in_flight = 0;
    bool is_slow = false;
    Time expects_copy_until = {};  // a bid made before the copy arrives would be too good
  };

  struct WorkerChanges {
    std::set<cache::WorkloadKey> copies = {};
    bool watch_health = false;  // an outage began or ended
  };

  // Records that an object of a dispatchable kind has changed in the cluster, or is gone.
  void set(const std::string& cluster, dialects::Object object, bool exists);
  // Records the state of one watch. `failure` has no value once the watch has synced.
  void set_watch_health(const std::string& cluster, const std::string& type,
                        const std::optional<std::string>& failure, Time now);
  void forget(const std::string& cluster);
  WorkerChanges take_changes() { return std::exchange(changes_, {}); }

  const Copies& copies_of(const cache::WorkloadKey& job) const;
  // Null if the watch is healthy. For a watch that has never reported, an outage begins with the
  // first call.
  const WatchOutage* outage(const std::string& cluster, const std::string& type, Time now);
  WorkerLatency& latency(const std::string& cluster) { return latencies_[cluster]; }

 private:
  std::map<cache::WorkloadKey, Copies> copies_;
  std::map<std::string, std::map<std::string, std::optional<WatchOutage>>>
      outages_;  // by cluster and type
  std::map<std::string, WorkerLatency> latencies_;
  WorkerChanges changes_;
};

}  // namespace muster::controllers::multikueue
