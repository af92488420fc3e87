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
class Site final : public Watcher {
 public:
  Site(Scenario scenario, const Settings& settings, History::Network network, bool is_open_ended);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  // Those that are due.
  void perform_acts();
  // Does all that there is to do at this instant.
  void settle();
  // Call it once, at the end.
  views::Report finish(Time end);

  Time next_act() const;
  Time wake() const;
  // Whether nothing more would change in it, were it left alone.
  bool is_at_rest();
  Time last_change() const { return last_change_; }
  size_t ended() const { return history_.ended(); }

  Cluster& cluster() { return cluster_; }
  runtime::Scheduler& scheduler() { return scheduler_; }

  // Carries a manager's writes to its workers.
  std::function<control::Outcome(const control::WriteAbroad&)> send_abroad;

 private:
  Time world_wake() const;
  bool carry_out_writes();
  control::Outcome carry_out(const control::Write& write);

  Scenario scenario_;
  std::vector<Scenario::Act*> order_;
  size_t performed_ = 0;
  runtime::Scheduler scheduler_;
  Cluster cluster_;
  FaultPlayer faults_{cluster_, scenario_.faults.value_or(std::vector<NodeFault>())};
  Kubelets kubelets_;
  CronController crons_;
  JobController jobs_;
  Operators operators_;
  ClaimController claims_;
  History history_;
  Meter meter_{cluster_};
  Cloud cloud_{cluster_, scheduler_, history_, meter_};
  Time last_change_;
};

}  // namespace muster::sim
