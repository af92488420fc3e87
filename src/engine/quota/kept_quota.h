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

  // The holding must be charged already.
  void keep(WorkloadId service, std::unique_ptr<Holding> holding, Time until);
  void keep_at_most(WorkloadId service, size_t replicas);
  void release_due(Time now);
  Time wake() const { return ends_.wake(); }

 private:
  Treasury& treasury_;
  absl::btree_map<WorkloadId, std::vector<std::unique_ptr<Holding>>> holdings_;
  Agenda<WorkloadId> ends_;
};

}  // namespace muster::engine
