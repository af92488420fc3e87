#pragma once

#include <string>
#include <vector>

#include "faults/event_schedule.h"
#include "faults/fault_scenario.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::faults {

// Stands in for Cluster API. Unlike the simulator's cloud it serves several replicas, and its nodes
// come with what their device plugins and drivers publish.
class Provider {
 public:
  Provider(const FaultScenario& scenario, sim::FakeApiServer& cluster, Random& random);

  controllers::Outcome resize(const dialects::ResizeNodeGroup& resize);
  void run();
  Time next_deadline() const { return event_schedule_.next_deadline(); }

  const std::vector<dialects::NodeGroupObject>& groups() const { return groups_; }
  // The revision changes whenever a group does.
  int revision() const { return revision_; }

 private:
  void fill(size_t group, Duration boot_time);
  void remove(size_t group, const std::string& name);
  void lose_a_machine();
  bool has_machine(size_t group, const std::string& name) const;
  void publish(size_t group, const std::string& name, bool deletes);

  const FaultScenario& scenario_;
  sim::FakeApiServer& cluster_;
  Random& random_;
  EventSchedule event_schedule_;
  std::vector<dialects::NodeGroupObject> groups_;  // in the scenario's order
  int machines_made_ = 0;
  int revision_ = 0;
};

}  // namespace muster::faults
