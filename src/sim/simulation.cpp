#include "sim/simulation.h"

#include <algorithm>

#include "runtime/scheduler.h"
#include "sim/claim_controller.h"
#include "sim/cloud.h"
#include "sim/cluster.h"
#include "sim/cron_controller.h"
#include "sim/history.h"
#include "sim/job_controller.h"
#include "sim/kubelets.h"
#include "sim/operators.h"

namespace muster::sim {
namespace {

// Work comes after the other objects of its instant, since it is admitted only once.
std::vector<Scenario::Act*> in_order(std::vector<Scenario::Act>& acts) {
  std::vector<Scenario::Act*> order;
  order.reserve(acts.size());
  for (Scenario::Act& act : acts) order.push_back(&act);
  std::ranges::stable_sort(order, {}, [](const Scenario::Act* act) {
    return std::pair(act->at, std::holds_alternative<dialects::Job>(act->object) ||
                                  std::holds_alternative<dialects::Framework>(act->object) ||
                                  std::holds_alternative<dialects::Pod>(act->object));
  });
  return order;
}

class Simulation final : public Watcher {
 public:
  Simulation(Time start, const Settings& settings, History::Network network, bool is_open_ended)
      : scheduler_({.settings = settings, .reports = false}),
        cluster_(start, settings),
        kubelets_(cluster_),
        crons_(cluster_, is_open_ended),
        jobs_(cluster_, true),
        operators_(cluster_),
        claims_(cluster_),
        history_(scheduler_, cluster_, kubelets_, std::move(network)) {
    cluster_.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override {
    scheduler_.set(object);
    last_change_ = cluster_.now();
  }
  void deleted(const dialects::Object& object) override {
    scheduler_.remove(object);
    last_change_ = cluster_.now();
  }

  views::Report run(std::vector<Scenario::Act>& acts, std::optional<Duration> until,
                    const Experiment& experiment) {
    const Time start = cluster_.now();
    const std::vector<Scenario::Act*> order = in_order(acts);
    for (auto next = order.begin();;) {
      for (; next != order.end() && start + (*next)->at <= cluster_.now(); ++next) {
        cluster_.perform(std::move(**next));
      }
      settle();
      if (experiment.on_progress) experiment.on_progress(cluster_.now() - start, history_.ended());
      const Time next_act = next == order.end() ? kNever : start + (*next)->at;
      if (next_act == kNever && is_at_rest()) return finish(std::max(start, last_change_));
      const Time wake = std::min(next_act, this->wake());
      cluster_.advance_to(until ? std::min(wake, start + *until) : wake);
      if (cluster_.now() < wake) return finish(cluster_.now());
    }
  }

 private:
  views::Report finish(Time end) {
    views::Report report = history_.finish(end);
    report.bill = meter_.read(end);
    report.is_scaled = cloud_.has_groups();
    return report;
  }

  Time world_wake() const {
    return std::min({kubelets_.wake(), crons_.wake(), jobs_.wake(), operators_.wake(),
                     claims_.wake(), cloud_.wake()});
  }
  Time wake() const {
    return std::min({world_wake(), scheduler_.next_decision(), scheduler_.next_write()});
  }

  bool is_at_rest() const {
    return std::min({world_wake(), scheduler_.next_change(), scheduler_.next_write()}) == kNever;
  }

  // The world does all that it has to do at this instant before each decision.
  void settle() {
    const Time now = cluster_.now();
    for (bool busy = true; busy;) {
      kubelets_.run();
      jobs_.run();
      crons_.run();
      operators_.run();
      claims_.run();
      history_.observe(scheduler_.absorb(now));
      if (cloud_.run() || world_wake() <= now) continue;
      scheduler_.decide(now);
      busy = carry_out_writes() || wake() <= now;
    }
  }

  bool carry_out_writes() {
    const Time now = cluster_.now();
    std::vector<runtime::Errand> errands;
    while (auto errand = scheduler_.next_errand(now)) errands.push_back(std::move(*errand));
    for (const runtime::Errand& errand : errands) {
      history_.hear(errand.write);
      const auto* resize = std::get_if<control::Resize>(&errand.write.action);
      scheduler_.finish(errand, resize ? cloud_.resize(*resize) : cluster_.perform(errand.write),
                        now);
    }
    history_.observe(scheduler_.absorb(now));
    return !errands.empty();
  }

  runtime::Scheduler scheduler_;
  Cluster cluster_;
  Kubelets kubelets_;
  CronController crons_;
  JobController jobs_;
  Operators operators_;
  ClaimController claims_;
  History history_;
  Meter meter_{cluster_};
  Cloud cloud_{cluster_, scheduler_, history_, meter_};
  Time last_change_ = {};
};

}  // namespace

views::Report simulate(Scenario scenario, Settings settings, std::optional<Duration> until,
                       const Experiment& experiment) {
  // Work that can never become ready would be tried for ever.
  constexpr int kMostRetries = 5;
  if (!settings.readiness.most_retries) settings.readiness.most_retries = kMostRetries;
  settings.is_simulated = true;
  History::Network network{.model = experiment.model};
  if (experiment.is_blind) network.topology = hide_network(scenario);
  return Simulation(scenario.start, settings, std::move(network), !until)
      .run(scenario.acts, until, experiment);
}

}  // namespace muster::sim
