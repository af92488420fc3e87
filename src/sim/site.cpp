#include "sim/site.h"

#include <algorithm>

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

}  // namespace

Site::Site(Scenario scenario, const Settings& settings, History::Network network,
           bool is_open_ended)
    : scenario_(std::move(scenario)),
      order_(in_order(scenario_.acts)),
      scheduler_({.settings = settings, .reports = false}),
      cluster_(scenario_.start, settings),
      kubelets_(cluster_),
      crons_(cluster_, is_open_ended),
      jobs_(cluster_, true),
      operators_(cluster_),
      claims_(cluster_),
      history_(scheduler_, cluster_, kubelets_, std::move(network)),
      last_change_(scenario_.start) {
  cluster_.add_watcher(*this);
}

void Site::changed(const dialects::Object& object) {
  scheduler_.set(object);
  last_change_ = cluster_.now();
}

void Site::deleted(const dialects::Object& object) {
  scheduler_.remove(object);
  last_change_ = cluster_.now();
}

void Site::perform_acts() {
  while (next_act() <= cluster_.now()) cluster_.perform(std::move(*order_[performed_++]));
  faults_.run();
}

// The world does all that it has to do at this instant before each decision.
void Site::settle() {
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
  meter_.count_accelerators(scheduler_.engine().ledger());
}

bool Site::carry_out_writes() {
  const Time now = cluster_.now();
  std::vector<runtime::Errand> errands;
  while (auto errand = scheduler_.next_errand(now)) errands.push_back(std::move(*errand));
  for (const runtime::Errand& errand : errands) {
    history_.hear(errand.write);
    scheduler_.finish(errand, carry_out(errand.write), now);
  }
  history_.observe(scheduler_.absorb(now));
  return !errands.empty();
}

control::Outcome Site::carry_out(const control::Write& write) {
  if (const auto* resize = std::get_if<control::Resize>(&write.action))
    return cloud_.resize(*resize);
  const auto* abroad = std::get_if<control::WriteAbroad>(&write.action);
  return abroad ? send_abroad(*abroad) : cluster_.perform(write);
}

views::Report Site::finish(Time end) {
  views::Report report = history_.finish(end);
  report.bill = meter_.read(end);
  if (scenario_.faults) report.faults = faults_.outages();
  report.is_scaled = cloud_.has_groups();
  return report;
}

Time Site::next_act() const {
  return performed_ == order_.size() ? kNever : scenario_.start + order_[performed_]->at;
}

Time Site::world_wake() const {
  return std::min({kubelets_.wake(), crons_.wake(), jobs_.wake(), operators_.wake(), claims_.wake(),
                   cloud_.wake()});
}

Time Site::wake() const {
  return std::min(
      {world_wake(), faults_.wake(), scheduler_.next_decision(), scheduler_.next_write()});
}

// Faults change nothing once all work has ended.
bool Site::is_at_rest() {
  const bool has_work = kubelets_.has_pods() || scheduler_.engine().waiting_workloads() > 0;
  if (has_work && faults_.wake() != kNever) return false;
  return std::min({next_act(), world_wake(), scheduler_.next_change(), scheduler_.next_write()}) ==
         kNever;
}

}  // namespace muster::sim
