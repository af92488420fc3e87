#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/site.h"

namespace muster::sim {

// Stands in for a manager's connection to one worker. It takes no time, and is down while the
// worker's MultiKueueCluster says so or is missing.
class FakeWorkerConnection final : public Watcher {
 public:
  FakeWorkerConnection(std::string name, SimulatedCluster& manager, SimulatedCluster& worker);

  void changed(const dialects::Object& object) override { record(object, true); }
  void deleted(const dialects::Object& object) override { record(object, false); }

  // Tells the manager what has become of its copies. Returns whether there was anything to tell.
  bool deliver();
  control::Outcome execute(const control::WorkerWrite& write);

 private:
  struct CopyChange {
    dialects::Object object;
    bool exists = true;
    bool is_deletion_delivered = false;  // that it is being deleted
  };

  void record(dialects::Object object, bool exists);
  bool sync_connection_state();
  bool has_pods(const assembly::WorkloadKey& copy);
  const dialects::OwnerObject* find(const control::WorkerWrite& write);
  dialects::Bid bid(dialects::Object work);

  std::string name_;
  SimulatedCluster& manager_;
  SimulatedCluster& worker_;
  std::optional<bool> is_up_;
  std::map<assembly::WorkloadKey, CopyChange> undelivered_;
};

}  // namespace muster::sim
