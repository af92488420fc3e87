#pragma once

#include <functional>
#include <vector>

#include "runtime/scheduler.h"
#include "sim/claim_controller.h"
#include "sim/cloud.h"
#include "sim/cluster.h"
#include "sim/cron_controller.h"
#include "sim/fault_player.h"
#include "sim/history.h"
#include "sim/job_controller.h"
#include "sim/kubelets.h"
#include "sim/operators.h"

namespace muster::sim {

// One simulated cluster, with its controllers, its Muster and what is to happen in it.
class SimulatedCluster final : public Watcher {
 public:
  SimulatedCluster(Scenario scenario, const Settings& settings, ReportRecorder::Network network, bool is_open_ended);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Those that are due.
  void apply_due_changes();
  // Does all that there is to do at this instant.
  void run_until_idle();
  // Call it once, at the end.
  views::Report finish(Time end);

  Time next_input_change() const;
  Time next_deadline() const;
  // Whether nothing more would change in it, were it left alone.
  bool is_quiescent();
  Time last_change() const { return last_change_; }
  size_t ended() const { return recorder_.ended_workloads(); }

  FakeApiServer& api_server() { return api_server_; }
  runtime::Scheduler& scheduler() { return scheduler_; }

  // Carries a manager's writes to its workers.
  std::function<control::Outcome(const control::WorkerWrite&)> send_to_worker;

 private:
  Time next_fake_deadline() const;
  bool execute_writes();
  control::Outcome execute(const control::Write& write);

  Scenario scenario_;
  std::vector<Scenario::TimedChange*> order_;
  size_t applied_ = 0;
  runtime::Scheduler scheduler_;
  FakeApiServer api_server_;
  FaultPlayer faults_{api_server_, scenario_.inactive_reasons.value_or(std::vector<NodeFault>())};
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
