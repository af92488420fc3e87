#pragma once

#include <functional>
#include <vector>

#include "scheduler/loop/scheduler.h"
#include "sim/api_server/fake_api_server.h"
#include "sim/fakes/claim_controller.h"
#include "sim/fakes/cloud_provider.h"
#include "sim/fakes/cron_job_controller.h"
#include "sim/fakes/job_controller.h"
#include "sim/fakes/kubelets.h"
#include "sim/fakes/operators.h"
#include "sim/fault_player.h"
#include "sim/report/report_recorder.h"
#include "sim/simulation.h"

namespace muster::sim {

// One simulated cluster: a fake API server and controllers, the real scheduler, and the input's
// changes.
class SimulatedCluster final : public Watcher {
 public:
  SimulatedCluster(Scenario scenario, const Settings& settings, ReportRecorder::Network network,
                   bool is_open_ended);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Applies the input's changes and the node faults that are due.
  void apply_due_changes();
  // Runs the controllers and the scheduler until nothing is left to do at this instant.
  void run_until_idle();
  // Call this once, at the end of the simulation.
  Report finish(Time end);

  Time next_input_change() const;
  Time next_deadline() const;
  // Whether nothing more would change in this cluster if it were left alone.
  bool is_quiescent();
  Time last_change() const { return last_change_; }
  size_t ended() const { return recorder_.ended_workloads(); }

  FakeApiServer& api_server() { return api_server_; }
  loop::Scheduler& scheduler() { return scheduler_; }

  // Delivers a manager's writes to its worker clusters.
  std::function<controllers::Outcome(const dialects::WorkerWrite&)> send_to_worker;
  CycleRunner run_cycle = SimulationOptions().run_cycle;

 private:
  Time next_fake_deadline() const;
  bool execute_writes();
  controllers::Outcome execute(const controllers::Write& write);

  Scenario scenario_;
  std::vector<Scenario::TimedChange*> order_;
  size_t applied_ = 0;
  loop::Scheduler scheduler_;
  FakeApiServer api_server_;
  FaultPlayer faults_{api_server_, scenario_.faults.value_or(std::vector<NodeFault>())};
  FakeKubelets kubelets_;
  FakeCronJobController crons_;
  FakeJobController jobs_;
  FakeOperators operators_;
  FakeClaimController claims_;
  ReportRecorder recorder_;
  CostMeter meter_{api_server_};
  FakeCloudProvider cloud_{api_server_, scheduler_, recorder_, meter_};
  Time last_change_;
};

}  // namespace muster::sim
