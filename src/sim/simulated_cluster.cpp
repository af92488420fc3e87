#include "sim/simulated_cluster.h"

#include <algorithm>

namespace muster::sim {
namespace {

// Sorts by time. Within an instant, work comes after all other objects, since it passes the webhook
// only once.
std::vector<Scenario::TimedChange*> in_order(std::vector<Scenario::TimedChange>& changes) {
  std::vector<Scenario::TimedChange*> order;
  order.reserve(changes.size());
  for (Scenario::TimedChange& change : changes) order.push_back(&change);
  std::ranges::stable_sort(order, {}, [](const Scenario::TimedChange* change) {
    return std::pair(change->at,
                     std::holds_alternative<dialects::Job>(change->object) ||
                         std::holds_alternative<dialects::FrameworkJob>(change->object) ||
                         std::holds_alternative<dialects::Pod>(change->object));
  });
  return order;
}

}  // namespace

SimulatedCluster::SimulatedCluster(Scenario scenario, const Settings& settings,
                                   ReportRecorder::Network network, bool is_open_ended)
    : scenario_(std::move(scenario)),
      order_(in_order(scenario_.changes)),
      scheduler_({.settings = settings, .reports = false}),
      api_server_(scenario_.start, settings),
      kubelets_(api_server_),
      crons_(api_server_, is_open_ended),
      jobs_(api_server_, true),
      operators_(api_server_),
      claims_(api_server_),
      recorder_(scheduler_, api_server_, kubelets_, std::move(network)),
      last_change_(scenario_.start) {
  api_server_.add_watcher(*this);
}

void SimulatedCluster::changed(const dialects::Object& object) {
  scheduler_.set(object);
  last_change_ = api_server_.now();
}

void SimulatedCluster::deleted(const dialects::Object& object) {
  scheduler_.remove(object);
  last_change_ = api_server_.now();
}

void SimulatedCluster::apply_due_changes() {
  while (next_input_change() <= api_server_.now())
    api_server_.perform(std::move(*order_[applied_++]));
  faults_.run();
}

// The fake controllers do all that is due before each decision of the scheduler.
void SimulatedCluster::run_until_idle() {
  const Time now = api_server_.now();
  for (bool busy = true; busy;) {
    kubelets_.run();
    jobs_.run();
    crons_.run();
    operators_.run();
    claims_.run();
    recorder_.on_changes(scheduler_.apply_changes(now));
    if (cloud_.run() || next_fake_deadline() <= now) continue;
    run_cycle([&] { scheduler_.decide(now); });
    busy = execute_writes() || next_deadline() <= now;
  }
  meter_.count_accelerators(scheduler_.engine().ledger());
}

bool SimulatedCluster::execute_writes() {
  const Time now = api_server_.now();
  std::vector<loop::PendingWrite> writes;
  while (auto pending = scheduler_.next_write(now)) writes.push_back(std::move(*pending));
  for (const loop::PendingWrite& pending : writes) {
    recorder_.on_write(pending.write);
    scheduler_.on_outcome(pending, execute(pending.write), now);
  }
  recorder_.on_changes(scheduler_.apply_changes(now));
  return !writes.empty();
}

controllers::Outcome SimulatedCluster::execute(const controllers::Write& write) {
  if (const auto* resize = std::get_if<dialects::ResizeNodeGroup>(&write.action))
    return cloud_.resize(*resize);
  const auto* worker_write = std::get_if<dialects::WorkerWrite>(&write.action);
  return worker_write ? send_to_worker(*worker_write) : api_server_.perform(write);
}

Report SimulatedCluster::finish(Time end) {
  Report report = recorder_.finish(end);
  report.costs = meter_.costs_at(end);
  if (scenario_.faults) report.faults = faults_.outages();
  report.is_scaled = cloud_.has_groups();
  return report;
}

Time SimulatedCluster::next_input_change() const {
  return applied_ == order_.size() ? kNever : scenario_.start + order_[applied_]->at;
}

Time SimulatedCluster::next_fake_deadline() const {
  return std::min({kubelets_.next_deadline(), crons_.next_deadline(), jobs_.next_deadline(),
                   operators_.next_deadline(), claims_.next_deadline(), cloud_.next_deadline()});
}

Time SimulatedCluster::next_deadline() const {
  return std::min({next_fake_deadline(), faults_.next_deadline(), scheduler_.next_decision(),
                   scheduler_.next_write_time()});
}

// Node faults do not count once all work has ended.
bool SimulatedCluster::is_quiescent() {
  const bool has_work = kubelets_.has_pods() || scheduler_.engine().waiting_workloads() > 0;
  if (has_work && faults_.next_deadline() != kNever) return false;
  return std::min({next_input_change(), next_fake_deadline(), scheduler_.next_change(),
                   scheduler_.next_write_time()}) == kNever;
}

}  // namespace muster::sim
