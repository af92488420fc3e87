#include "sim/simulation.h"

#include <algorithm>

#include "runtime/scheduler.h"
#include "sim/cluster.h"
#include "sim/history.h"
#include "sim/job_controller.h"
#include "sim/kubelets.h"

namespace muster::sim {
namespace {

// Jobs and pods come after the other objects of their instant, since they are admitted only once.
std::vector<Scenario::Act*> in_order(std::vector<Scenario::Act>& acts) {
  std::vector<Scenario::Act*> order;
  order.reserve(acts.size());
  for (Scenario::Act& act : acts) order.push_back(&act);
  std::ranges::stable_sort(order, {}, [](const Scenario::Act* act) {
    return std::pair(act->at, std::holds_alternative<dialects::Job>(act->object) ||
                                  std::holds_alternative<dialects::Pod>(act->object));
  });
  return order;
}

class Simulation final : public Watcher {
 public:
  Simulation(Time start, const Settings& settings)
      : scheduler_({.settings = settings, .reports = false}),
        cluster_(start, settings),
        kubelets_(cluster_),
        jobs_(cluster_, settings.scheduler_name),
        history_(scheduler_, cluster_, kubelets_) {
    cluster_.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override { scheduler_.set(object); }
  void deleted(const dialects::Object& object) override { scheduler_.remove(object); }

  views::Report run(std::vector<Scenario::Act>& acts, std::optional<Duration> until) {
    const Time start = cluster_.now();
    const std::vector<Scenario::Act*> order = in_order(acts);
    for (auto next = order.begin();;) {
      for (; next != order.end() && start + (*next)->at <= cluster_.now(); ++next) {
        cluster_.perform(std::move(**next));
      }
      settle();
      const Time wake = std::min(next == order.end() ? kNever : start + (*next)->at, this->wake());
      if (wake == kNever) break;
      cluster_.advance_to(until ? std::min(wake, start + *until) : wake);
      if (cluster_.now() < wake) break;
    }
    return history_.finish();
  }

 private:
  Time world_wake() const { return std::min(kubelets_.wake(), jobs_.wake()); }
  Time wake() const {
    return std::min({world_wake(), scheduler_.next_decision(), scheduler_.next_write()});
  }

  // The world does all that it has to do at this instant before each decision.
  void settle() {
    const Time now = cluster_.now();
    for (bool busy = true; busy;) {
      kubelets_.run();
      jobs_.run();
      history_.observe(scheduler_.absorb(now));
      if (world_wake() <= now) continue;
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
      scheduler_.finish(errand, cluster_.perform(errand.write), now);
    }
    history_.observe(scheduler_.absorb(now));
    return !errands.empty();
  }

  runtime::Scheduler scheduler_;
  Cluster cluster_;
  Kubelets kubelets_;
  JobController jobs_;
  History history_;
};

}  // namespace

views::Report simulate(Scenario scenario, Settings settings, std::optional<Duration> until) {
  // Work that can never become ready would be tried for ever.
  constexpr int kMostRetries = 5;
  if (!settings.readiness.most_retries) settings.readiness.most_retries = kMostRetries;
  return Simulation(scenario.start, settings).run(scenario.acts, until);
}

}  // namespace muster::sim
