#pragma once

#include <set>
#include <string>

#include "faults/claim_collector.h"
#include "faults/event_schedule.h"
#include "faults/fault_scenario.h"
#include "faults/provider.h"
#include "sim/fakes/claim_controller.h"
#include "sim/fakes/job_controller.h"
#include "sim/fakes/kubelets.h"
#include "sim/fakes/operators.h"

namespace muster::faults {

// Plays a scenario on the simulator's API server and controllers. It adds what only matters when
// things go wrong: garbage collection of orphans, and of pods whose node does not exist.
class World final : public sim::Watcher {
 public:
  World(const FaultScenario& scenario, sim::FakeApiServer& cluster, Random& random);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Does all that is due.
  void run();
  Time next_deadline() const;
  // Changes an object's resourceVersion, as another controller would, so that a write conflicts.
  void touch(const dialects::ObjectMeta& object);
  controllers::Outcome perform(const controllers::Write& write);
  const Provider& provider() const { return provider_; }

 private:
  static constexpr int kMostLosses = 5;

  void submit(size_t task);
  void resize(size_t task);
  void withdraw(size_t task);
  void lose_a_pod();
  void collect_if_node_is_gone(const std::string& key, const std::string& uid);
  void collect_orphans();
  Amount free_gpus(const std::string& node) const;

  const FaultScenario& scenario_;
  sim::FakeApiServer& cluster_;
  Random& random_;
  EventSchedule event_schedule_;
  sim::FakeKubelets kubelets_;
  sim::FakeJobController jobs_{cluster_};
  sim::FakeOperators operators_{cluster_};
  sim::FakeClaimController claims_{cluster_};
  ClaimCollector collector_{cluster_};
  Provider provider_{scenario_, cluster_, random_};
  std::set<std::string> pods_;
  std::set<std::string> workloads_;
  std::map<std::string, int> losses_;  // pods, by the uid of their owner
  std::set<std::string> ended_;        // Jobs and frameworks, by name
  std::set<std::string> arrived_;      // pods that are bound, by uid
  std::set<std::string> gone_;         // anything, by uid
};

}  // namespace muster::faults
