#pragma once

#include <memory>
#include <vector>

#include <absl/container/btree_map.h>

#include "engine/quota/treasury.h"
#include "model/agenda.h"

namespace muster::engine {

// The quota of a service's replicas that have gone, until their replacements exist. Without it,
// waiting work would take a replica's place in each step of a rolling update.
class KeptQuota {
 public:
  explicit KeptQuota(Treasury& treasury) : treasury_(treasury) {}

  // How many replicas the service is about to replace. No more holdings than that are kept.
  void set_vacancies(WorkloadId service, size_t replicas, Time now);
  // Takes a holding that is charged, if the service has a vacancy without one.
  void keep(WorkloadId service, std::unique_ptr<Holding>& holding, Duration grace_period);
  void release_due(Time now);
  Time wake() const { return ends_.wake(); }

 private:
  struct Service {
    size_t vacancies = 0;
    Time seen = {};
    std::vector<std::unique_ptr<Holding>> holdings = {};
  };

  void release_beyond(Service& service, size_t count);

  Treasury& treasury_;
  absl::btree_map<WorkloadId, Service> services_;
  Agenda<WorkloadId> ends_;
};

}  // namespace muster::engine
