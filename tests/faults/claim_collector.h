#pragma once

#include <set>
#include <string>

#include "faults/event_schedule.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::faults {

// Cleans up after a write that makes or reserves a ResourceClaim for a pod that has already ended,
// as Kubernetes' controllers do. The simulator's controller looks only at the moment of the end.
class ClaimCollector final : public sim::Watcher {
 public:
  explicit ClaimCollector(sim::FakeApiServer& cluster) : cluster_(cluster) {}

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run() { event_schedule_.run_one(cluster_.now()); }
  Time next_deadline() const { return event_schedule_.next_deadline(); }

 private:
  void collect(const std::string& key);

  sim::FakeApiServer& cluster_;
  EventSchedule event_schedule_;
  std::set<std::string> ended_;  // pods, by uid
};

}  // namespace muster::faults
