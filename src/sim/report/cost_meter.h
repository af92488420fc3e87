#pragma once

#include <set>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/ledger.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/report/report.h"

namespace muster::sim {

// Adds up the node-hours, GPU-hours and cost of a simulated cluster. A node is billed from when it
// appears, or is requested from its node group, until it is deleted.
class CostMeter final : public Watcher {
 public:
  explicit CostMeter(FakeApiServer& cluster) : cluster_(cluster), read_at_(cluster.now()) {
    cluster.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Starts billing a node, which need not exist yet.
  void start(const std::string& node, Amount gpus, double price);
  void stop(const std::string& node);
  // Reads the accelerator counts of changed nodes from the ledger, which also knows DRA devices.
  void count_accelerators(const engine::Ledger& ledger);
  const Report::Costs& costs_at(Time time);

 private:
  struct Rate {
    Amount gpus = 0;
    double price = 0;
  };

  void mark_devices_changed(const dialects::Object& object);

  const FakeApiServer& cluster_;
  absl::flat_hash_map<std::string, Rate> rates_;
  std::set<std::string> uncounted_;
  Rate sum_;
  Time read_at_;
  Report::Costs costs_;
};

}  // namespace muster::sim
