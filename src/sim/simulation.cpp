#include "sim/simulation.h"

#include <algorithm>
#include <list>
#include <ranges>

#include "sim/fakes/worker_connection.h"
#include "sim/report/worker_report.h"

namespace muster::sim {
namespace {

// Runs one cluster, or a manager and its workers, on one virtual clock.
class Simulation {
 public:
  Simulation(Scenario scenario, const Settings& settings, std::optional<Duration> until,
             const SimulationOptions& options)
      : start_(scenario.start), until_(until ? start_ + *until : kNever), options_(options) {
    auto workers = std::move(scenario.workers);
    add_cluster(std::move(scenario), settings);
    for (auto& [name, changes] : workers) {
      add_cluster({std::move(changes), start_}, settings);
      connections_.try_emplace(name, name, manager(), clusters_.back());
    }
    manager().run_cycle = options.run_cycle;
    manager().send_to_worker = [this](const dialects::WorkerWrite& write) {
      return connections_.at(write.cluster).execute(write);
    };
  }

  Report run() {
    for (Time now = start_;;) {
      run_instant(now);
      if (options_.on_progress) options_.on_progress(now - start_, manager().ended());
      Time deadline = std::min(next_bid_round(), next_scale_up_retry(now));
      if (deadline == kNever && std::ranges::all_of(clusters_, &SimulatedCluster::is_quiescent))
        return finish(last_change());
      for (const SimulatedCluster& cluster : clusters_)
        deadline = std::min({deadline, cluster.next_input_change(), cluster.next_deadline()});
      now = std::min(deadline, until_);
      for (SimulatedCluster& cluster : clusters_) cluster.api_server().advance_to(now);
      if (now < deadline) return finish(now);
    }
  }

 private:
  SimulatedCluster& manager() { return clusters_.front(); }

  void add_cluster(Scenario scenario, const Settings& settings) {
    ReportRecorder::Network network{.model = options_.model};
    if (options_.hides_network) network.topology = hide_network(scenario);
    clusters_.emplace_back(std::move(scenario), settings, std::move(network), until_ == kNever);
  }

  // Does everything that is due at `now`. The workers go first, so that their bids are up to date.
  void run_instant(Time now) {
    for (SimulatedCluster& cluster : clusters_) {
      if (cluster.next_input_change() <= now) last_activity_ = now;
      cluster.apply_due_changes();
    }
    for (SimulatedCluster& worker : clusters_ | std::views::drop(1)) worker.run_until_idle();
    for (auto& [name, link] : connections_) link.deliver();
    manager().run_until_idle();
    size_t ended = 0;
    for (const SimulatedCluster& cluster : clusters_) ended += cluster.ended();
    if (std::exchange(ended_, ended) != ended) last_activity_ = now;
  }

  Time last_change() const {
    Time last = start_;
    for (const SimulatedCluster& cluster : clusters_) last = std::max(last, cluster.last_change());
    return last;
  }

  // Once every waiting job has had bids from the workers in their present state, more rounds would
  // change nothing.
  Time next_bid_round() {
    const loop::Scheduler& scheduler = manager().scheduler();
    const Time look = scheduler.next_worker_poll();
    return look <= last_change() + 2 * scheduler.worker_poll_interval() ? look : kNever;
  }

  // A node group that keeps failing would be retried for ever. So without an end time, a retry is
  // awaited only if something has happened since the last failure.
  Time next_scale_up_retry(Time now) {
    Time next = kNever;
    for (SimulatedCluster& cluster : clusters_) {
      if (cluster.scheduler().engine().waiting_workloads() == 0) continue;
      for (const auto& [key, group] : cluster.scheduler().autoscaler().groups()) {
        if (until_ != kNever || group.failed_at() <= last_activity_)
          next = std::min(next, group.next_idle_deadline(now));
      }
    }
    return next;
  }

  Report finish(Time end) {
    Report report = manager().finish(end);
    auto worker = clusters_.begin();
    for (const auto& [name, link] : connections_)
      merge_worker_report(report, name, (++worker)->finish(end));
    return report;
  }

  Time start_;
  Time until_;
  Time last_activity_ = {};  // when the input last changed something, or work ended
  size_t ended_ = 0;
  const SimulationOptions& options_;
  std::list<SimulatedCluster> clusters_;  // the manager, and then the workers in order of name
  std::map<std::string, FakeWorkerConnection> connections_;
};

}  // namespace

Report simulate(Scenario scenario, Settings settings, std::optional<Duration> until,
                const SimulationOptions& options) {
  // Work that can never become ready would otherwise be retried for ever.
  constexpr int kMostRetries = 5;
  if (!settings.readiness.max_retries) settings.readiness.max_retries = kMostRetries;
  settings.is_simulated = true;
  settings.scope = {};  // there is no other scheduler to leave work to
  return Simulation(std::move(scenario), settings, until, options).run();
}

}  // namespace muster::sim
