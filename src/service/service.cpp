#include "service/service.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include <absl/cleanup/cleanup.h>

#include "clients/http/client.h"
#include "model/overloaded.h"
#include "scheduler/loop/bid.h"
#include "service/crash_handler.h"
#include "service/log.h"
#include "service/outcomes.h"

namespace muster::service {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestWait = 1s;
constexpr Duration kStuck = 2min;
constexpr Duration kDrainLimit = 10s;
constexpr Duration kQuestionTimeout = 10s;

}  // namespace

Service::Service(const ServiceOptions& options)
    : server_(options.server),
      instance_(options.instance),
      is_dry_run_(options.is_dry_run),
      catalog_(options.settings),
      scheduler_({.settings = options.settings,
                  .on_event = std::bind_front(&Service::log_decision, this),
                  .is_dry_run = is_dry_run_,
                  .dry_runs_pods = true}),
      transport_(options.server),
      gate_([this] { return !leader_elector_ || leader_elector_->leads(); }),
      questions_([this] { transport_.post([] {}); }, kQuestionTimeout),
      external_sources_(options.server, options.settings, std::bind_front(&Service::post, this)),
      worker_connections_(options.server, options.settings.multikueue, catalog_,
                          std::bind_front(&Service::post, this)),
      event_queue_([this] { transport_.post([] {}); }),
      watches_(options.server, catalog_, event_queue_, metrics_) {
  for (const dialects::Kind& kind : catalog_.kinds())
    gate_.set_synced(watch_of(kind), !kind.is_watched);
  if (!options.election) gate_.set_elected();
  if (!options.decision_log.empty()) decisions_.emplace(options.decision_log, is_dry_run_);
  const AutoscalingSettings& scaling = options.settings.autoscaling;
  for (std::unique_ptr<clients::NodeGroupProvider>& provider :
       providers_for(options.server, scaling)) {
    const auto deliver = [this,
                          index = node_group_workers_.size()](NodeGroupWorker::Report report) {
      transport_.post([this, index, report = std::move(report)]() mutable {
        on_node_groups(index, std::move(report));
      });
    };
    node_group_workers_.emplace_back(std::move(provider), scaling.interval, deliver);
  }
  scheduler_.autoscaler().await_providers(node_group_workers_.size());
  if (options.election)
    leader_elector_.emplace(options.server, *options.election, election_callbacks());
}

kube::ElectionCallbacks Service::election_callbacks() {
  return {.won =
              [this] {
                log::info("won the lease");
                watches_.report_election();
              },
          .lost =
              [this](const std::string& cause) {
                transport_.post([this, cause] { lease_lost_ = cause; });
              },
          .failed =
              [](const std::string& cause) {
                log::warning("the lease is out of reach, and is tried again", {{"cause", cause}});
              }};
}

void Service::run() {
  const absl::Cleanup stopped = [&] { questions_.close(); };
  const CrashHandler crash_handler([this] { record_crash(); });
  while (!stopping_) {
    // Another replica may lead already, so the writes that have not been sent are dropped.
    if (lease_lost_) throw std::runtime_error("lost the lease: " + *lease_lost_);
    questions_.collect();
    try {
      take_turn();
    } catch (...) {
      record_crash();
      throw;
    }
    update_metrics();
    questions_.answer();
    transport_.poll(time_to_wait());
  }
  drain();
}

void Service::log_decision(const dialects::CreateEvent& decision) {
  log::info(decision.note, {{"workload", decision.workload}, {"reason", decision.reason}});
  if (decisions_) decisions_->add(decision, transport_.wall_time());
}

// The crash is recorded over a new connection, since the loop's transport may be in any state.
void Service::record_crash() {
  const std::optional<controllers::Write> write = scheduler_.crash_write(now());
  if (!write || is_dry_run_) return;
  http::Client(server_).call(requests_for(write->action, {instance_, now()}).front());
}

// A managed scope that splits a cohort ends the process before its first write. If a later change
// splits a cohort, only that tree of queues stops.
void Service::become_ready() {
  if (!gate_.is_synced() || ready_) return;
  if (const std::string& cut = scheduler_.cache().queues().split_cohort_error(); !cut.empty())
    throw std::runtime_error(cut);
  ready_ = true;
  log::info("every first list is in");
}

void Service::stop() {
  transport_.post([this] { stopping_ = true; });
}

void Service::ask(const Question& question) {
  questions_.ask([&] { question(scheduler_, now()); });
}

void Service::ask_leader(const Question& question) {
  ask([&](loop::Scheduler& scheduler, Time time) {
    if (stopping_ || !gate_.is_open())
      throw std::runtime_error("this Muster does not lead, or is not up to date; ask again");
    question(scheduler, time);
  });
}

bool Service::dispatches(const std::string& ns, const std::string& queue) {
  if (!ready()) throw std::runtime_error("the first lists are not in yet");
  bool does = false;
  ask([&](loop::Scheduler& scheduler, Time) {
    does = scheduler.cache().queues().route(ns, queue).dispatches;
  });
  return does;
}

std::string Service::bid(dialects::Object work) try {
  if (!bidders_.try_acquire()) throw std::runtime_error("the scheduler is busy");
  const absl::Cleanup release = [&] { bidders_.release(); };
  dialects::Bid bid;
  ask_leader([&](loop::Scheduler& scheduler, Time time) {
    bid = loop::bid_for(std::move(work), scheduler, time);
  });
  return dialects::encode_bid(bid);
} catch (const std::runtime_error& error) {
  return dialects::encode_bid({dialects::Bid::Kind::AskAgain, error.what()});
}

void Service::post(ExternalSources::LoopTask task) {
  transport_.post([this, task = std::move(task)] { task(scheduler_, now()); });
}

bool Service::healthy() const {
  return transport_.now() - last_turn_.load() < kStuck && !transport_.is_stalled() &&
         !watches_.is_stalled() && !(leader_elector_ && leader_elector_->is_stalled());
}

void Service::take_turn() {
  const kube::Instant began = transport_.now();
  last_turn_ = began;
  apply_watch_events();
  scheduler_.apply_changes(now());
  become_ready();
  external_sources_.sync(scheduler_, gate_.is_open(), now());
  if (!gate_.is_open()) return;
  for (NodeGroupWorker& worker : node_group_workers_) worker.start();
  worker_connections_.sync(scheduler_);
  const bool had_work = !events_.empty() || scheduler_.next_decision() <= now();
  scheduler_.decide(now());
  if (had_work) {
    metrics_.decision_seconds.Observe(
        std::chrono::duration<double>(transport_.now() - began).count());
  }
  while (window_.has_capacity(now()) && gate_.is_open()) {
    std::optional<loop::PendingWrite> pending = scheduler_.next_write(now(), window_.room(now()));
    if (!pending) break;
    execute(std::move(*pending));
  }
}

// Writes to a provider or a worker cluster do not count against the API server's write window.
void Service::execute(loop::PendingWrite pending) {
  if (const auto* resize = std::get_if<dialects::ResizeNodeGroup>(&pending.write.action)) {
    NodeGroupWorker& worker = node_group_workers_[resize->provider];
    return worker.resize(std::move(pending));
  }
  if (const auto* remote = std::get_if<dialects::WorkerWrite>(&pending.write.action)) {
    return worker_connections_.send(*remote, [this, pending](const controllers::Outcome& outcome) {
      finish(pending, outcome);
    });
  }
  window_.on_sent();
  metrics_.usage.on_write_sent(pending.write, scheduler_.cache(), scheduler_.engine(), now());
  auto requests = requests_for(pending.write.action, {instance_, transport_.wall_time()});
  send(std::move(pending), std::move(requests));
}

void Service::apply_watch_events() {
  event_queue_.take(events_);
  for (WatchEvent& event : events_) {
    std::visit(Overloaded{
                   [&](ObjectChanged& change) { scheduler_.set(std::move(change.object)); },
                   [&](const ObjectDeleted& change) { scheduler_.remove(change.object); },
                   [&](const SyncState& state) {
                     scheduler_.set_served(*state.kind, state.is_served);
                     gate_.set_synced(watch_of(*state.kind), state.is_synced);
                   },
                   [&](Elected) { gate_.set_elected(); },
               },
               event);
  }
}

void Service::send(loop::PendingWrite pending, std::vector<kube::Request> requests) {
  kube::Request first = std::move(requests.front());
  requests.erase(requests.begin());
  transport_.send(std::move(first), [this, pending = std::move(pending),
                                     rest = std::move(requests)](const kube::Response& response) {
    if (response.ok() && !rest.empty()) return send(pending, rest);
    window_.on_answered();
    finish(pending, outcome_of(pending.write, response));
  });
}

void Service::on_node_groups(size_t provider, NodeGroupWorker::Report report) {
  scheduler_.autoscaler().set_groups(provider, std::move(report.groups));
  if (report.pending) finish(*report.pending, report.outcome);
}

void Service::finish(const loop::PendingWrite& pending, const controllers::Outcome& outcome) {
  metrics_.count_write(pending.write, outcome);
  metrics_.usage.on_outcome(pending.write, outcome, now());
  scheduler_.on_outcome(pending, outcome, now());
  if (loop::asks_for_pause(pending.write, outcome)) window_.narrow(now());
  using enum controllers::Outcome::Kind;
  if (outcome.kind == Done) return;
  // Many writes tend to fail for one cause, so at most one warning is logged each second.
  const bool routine = outcome.kind == Outdated || now() < quiet_until_;
  if (!routine) quiet_until_ = now() + 1s;
  (routine ? log::debug : log::warning)("a write failed", {{"cause", outcome.message}});
}

void Service::update_metrics() {
  metrics_.leader.Set(gate_.is_elected() ? 1 : 0);
  metrics_.up_to_date.Set(gate_.is_synced() ? 1 : 0);
  metrics_.waiting_pods.Set(static_cast<double>(scheduler_.cache().waiting_pods()));
  metrics_.waiting_workloads.Set(static_cast<double>(scheduler_.engine().waiting_workloads()));
  metrics_.reservations.Set(static_cast<double>(scheduler_.engine().reservations().size()));
  const auto halted = static_cast<double>(
      std::ranges::count_if(scheduler_.telemetry().policies(),
                            [](const auto& entry) { return entry.second.is_halted(); }));
  if (halted > metrics_.halted_policies.Value())
    log::warning("a telemetry policy condemns most nodes, and moves no pod; see its status");
  metrics_.halted_policies.Set(halted);
  metrics_.queues.forget_deleted(scheduler_.cache().queues());
  metrics_.record_brake(scheduler_.engine().brake());
  metrics_.dropped_records.Increment(
      static_cast<double>(log::dropped() + (decisions_ ? decisions_->dropped() : 0)) -
      metrics_.dropped_records.Value());
  if (gate_.is_elected() && ready_ && !is_dry_run_)
    metrics_.usage.sample(scheduler_.cache(), scheduler_.engine(), now());
  metrics_.writes_in_flight.Set(window_.in_flight());
  metrics_.shed_events.Increment(static_cast<double>(scheduler_.shed_events()) -
                                 metrics_.shed_events.Value());
}

// The lease is freed only if no write of ours can land after the next leader's list.
void Service::drain() {
  log::info("stopping");
  const Time limit = now() + kDrainLimit;
  while (window_.in_flight() > 0 && now() < limit) {
    transport_.poll(100ms);
    questions_.collect();
    questions_.answer();
  }
  if (leader_elector_ && window_.in_flight() == 0) leader_elector_->resign();
}

size_t Service::watch_of(const dialects::Kind& kind) const {
  return &kind - catalog_.kinds().data();
}

Duration Service::time_to_wait() const {
  const Time time = now();
  Time deadline = time + kLongestWait;
  if (gate_.is_open()) {
    deadline = std::min(deadline, scheduler_.next_decision());
    if (window_.has_capacity(time))
      deadline = std::min({deadline, scheduler_.next_write_time(window_.room(time)),
                           scheduler_.next_worker_poll()});
  }
  return std::max(deadline, time) - time;
}

// The wall clock may be set back or forth, and timeouts must not follow it.
Time Service::now() const {
  return started_ + std::chrono::floor<Duration>(transport_.now() - started_instant_);
}

}  // namespace muster::service
