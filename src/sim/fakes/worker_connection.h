#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/simulated_cluster.h"

namespace muster::sim {

// Stands in for a manager's connection to one worker cluster. It has no latency, and is down while
// the worker's MultiKueueCluster is missing or says so.
class FakeWorkerConnection final : public Watcher {
 public:
  FakeWorkerConnection(std::string name, SimulatedCluster& manager, SimulatedCluster& worker);

  void changed(const dialects::Object& object) override { record(object, true); }
  void deleted(const dialects::Object& object) override { record(object, false); }

  // Tells the manager what has become of its copies. Returns whether there was anything to tell.
  bool deliver();
  controllers::Outcome execute(const dialects::WorkerWrite& write);

 private:
  struct CopyChange {
    dialects::Object object;
    bool exists = true;
    bool is_deletion_delivered = false;
  };

  void record(dialects::Object object, bool exists);
  bool sync_connection_state();
  bool has_pods(const cache::WorkloadKey& copy);
  const dialects::OwnerObject* find(const dialects::WorkerWrite& write);
  dialects::Bid bid(dialects::Object work);

  std::string name_;
  SimulatedCluster& manager_;
  SimulatedCluster& worker_;
  std::optional<bool> is_up_;
  std::map<cache::WorkloadKey, CopyChange> undelivered_;
};

}  // namespace muster::sim
