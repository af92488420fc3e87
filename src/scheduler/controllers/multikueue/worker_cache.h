#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "dialects/multikueue/worker_copy.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::controllers::multikueue {

// A time in which a worker's objects of one kind cannot be seen.
struct WatchOutage {
  Time since;
  std::string cause = {};  // none while nothing has failed yet
};

// What is known of the worker clusters, as their watches tell it.
class WorkerCache {
 public:
  using Copies = std::map<std::string, dialects::WorkerCopy>;  // by cluster

  // How a worker has been answering.
  struct WorkerLatency {
    int requests_in_flight = 0;
    bool is_slow = false;
    Time expects_copy_until = {};  // a bid that it made before that copy came would be too good
  };

  struct WorkerChanges {
    std::set<cache::WorkloadKey> copies = {};
    bool watch_health = false;  // an outage began or ended
  };

  // An object of a kind that can travel has changed there, or is gone.
  void set(const std::string& cluster, dialects::Object object, bool exists);
  // `failure` is nothing when all objects of the type are known.
  void set_watch_health(const std::string& cluster, const std::string& type,
                        const std::optional<std::string>& failure, Time now);
  void forget(const std::string& cluster);
  WorkerChanges take_changes() { return std::exchange(changes_, {}); }

  const Copies& copies_of(const cache::WorkloadKey& work) const;
  // Null if there is none. What has never been seen is out of sight from the first time of asking.
  const WatchOutage* outage(const std::string& cluster, const std::string& type, Time now);
  WorkerLatency& latency(const std::string& cluster) { return latencies_[cluster]; }

 private:
  std::map<cache::WorkloadKey, Copies> copies_;
  std::map<std::string, std::map<std::string, std::optional<WatchOutage>>>
      outages_;  // by cluster, type
  std::map<std::string, WorkerLatency> latencies_;
  WorkerChanges changes_;
};

}  // namespace muster::controllers::multikueue
