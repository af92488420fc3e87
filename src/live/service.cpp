#include "live/service.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include <absl/cleanup/cleanup.h>

#include "live/last_words.h"
#include "live/log.h"
#include "live/requests.h"
#include "model/overloaded.h"
#include "net/client.h"
#include "runtime/bidding.h"

namespace muster::live {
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
                  .on_event = std::bind_front(&Service::record, this),
                  .is_dry_run = is_dry_run_,
                  .dry_runs_pods = true}),
      transport_(options.server),
      gate_([this] { return !candidacy_ || candidacy_->leads(); }),
      questions_([this] { transport_.post([] {}); }, kQuestionTimeout),
      informants_(options.server, options.settings, std::bind_front(&Service::post, this)),
      links_(options.server, options.settings.dispatching, catalog_,
             std::bind_front(&Service::post, this)),
      inbox_([this] { transport_.post([] {}); }),
      watches_(options.server, catalog_, inbox_, metrics_) {
  for (const dialects::Kind& kind : catalog_.kinds())
    gate_.set_synced(watch_of(kind), !kind.is_watched);
  if (!options.election) gate_.set_elected();
  if (!options.decision_log.empty()) decisions_.emplace(options.decision_log, is_dry_run_);
  const Autoscaling& scaling = options.settings.autoscaling;
  for (std::unique_ptr<sources::Provider>& provider : providers_for(options.server, scaling)) {
    const auto deliver = [this, index = suppliers_.size()](Supplier::Report report) {
      transport_.post(
          [this, index, report = std::move(report)]() mutable { hear(index, std::move(report)); });
    };
    suppliers_.emplace_back(std::move(provider), scaling.interval, deliver);
  }
  scheduler_.autoscaler().await_providers(suppliers_.size());
  if (options.election) candidacy_.emplace(options.server, *options.election, election_callbacks());
}

kube::ElectionCallbacks Service::election_callbacks() {
  return {.won =
              [this] {
                log::info("won the lease");
                watches_.pass_on_election();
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
  const LastWords last_words([this] { blame_workload(); });
  while (!stopping_) {
    // Writes that are still on their way must not go out, so there is no draining.
    if (lease_lost_) throw std::runtime_error("lost the lease: " + *lease_lost_);
    questions_.collect();
    try {
      take_turn();
    } catch (...) {
      blame_workload();
      throw;
    }
    publish();
    questions_.answer();
    transport_.poll(time_to_wait());
  }
  drain();
}

void Service::record(const control::Announce& decision) {
  log::info(decision.note, {{"workload", decision.workload}, {"reason", decision.reason}});
  if (decisions_) decisions_->add(decision, transport_.wall_time());
}

// The loop's own transport may be in any state.
void Service::blame_workload() {
  const std::optional<control::Write> write = scheduler_.last_write(now());
  if (!write || is_dry_run_) return;
  net::Client(server_).call(requests_for(*write, {instance_, now()}).front());
}

// A scope is refused before the first write. A cut that comes later only stops its own tree.
void Service::become_ready() {
  if (!gate_.is_synced() || ready_) return;
  if (const std::string& cut = scheduler_.cache().queues().cut_cohort(); !cut.empty())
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
  ask([&](runtime::Scheduler& scheduler, Time time) {
    if (stopping_ || !gate_.is_open())
      throw std::runtime_error("this Muster does not lead, or is not up to date; ask again");
    question(scheduler, time);
  });
}

bool Service::dispatches(const std::string& space, const std::string& queue) {
  if (!ready()) throw std::runtime_error("the first lists are not in yet");
  bool does = false;
  ask([&](runtime::Scheduler& scheduler, Time) {
    does = scheduler.cache().queues().route(space, queue).dispatches;
  });
  return does;
}

std::string Service::bid(dialects::Object work) try {
  if (!bidders_.try_acquire()) throw std::runtime_error("the scheduler is busy");
  const absl::Cleanup release = [&] { bidders_.release(); };
  dialects::Bid bid;
  ask_leader([&](runtime::Scheduler& scheduler, Time time) {
    bid = runtime::bid_for(std::move(work), scheduler, time);
  });
  return dialects::encode_bid(bid);
} catch (const std::runtime_error& error) {
  return dialects::encode_bid({dialects::Bid::Kind::AskAgain, error.what()});
}

void Service::post(Informants::Tidings tidings) {
  transport_.post([this, tidings = std::move(tidings)] { tidings(scheduler_, now()); });
}

bool Service::healthy() const { return transport_.now() - last_turn_.load() < kStuck; }

void Service::take_turn() {
  const kube::Instant began = transport_.now();
  last_turn_ = began;
  take_news();
  scheduler_.absorb(now());
  become_ready();
  informants_.follow(scheduler_, gate_.is_open(), now());
  if (!gate_.is_open()) return;
  for (Supplier& supplier : suppliers_) supplier.start();
  links_.follow(scheduler_);
  const bool had_work = !news_.empty() || scheduler_.next_decision() <= now();
  scheduler_.decide(now());
  if (had_work) {
    metrics_.decision_seconds.Observe(
        std::chrono::duration<double>(transport_.now() - began).count());
  }
  while (window_.has_room(now()) && gate_.is_open()) {
    std::optional<runtime::Errand> errand = scheduler_.next_errand(now());
    if (!errand) break;
    carry_out(std::move(*errand));
  }
}

// What goes elsewhere than to the API server takes up none of the room for writes to that.
void Service::carry_out(runtime::Errand errand) {
  if (const auto* resize = std::get_if<control::Resize>(&errand.write.action)) {
    Supplier& supplier = suppliers_[resize->provider];
    return supplier.resize(std::move(errand));
  }
  if (const auto* abroad = std::get_if<control::WriteAbroad>(&errand.write.action)) {
    return links_.send(
        *abroad, [this, errand](const control::Outcome& outcome) { finish(errand, outcome); });
  }
  window_.note_sent();
  metrics_.usage.note_sent(errand.write, scheduler_.cache(), scheduler_.engine(), now());
  auto requests = requests_for(errand.write, {instance_, transport_.wall_time()});
  send(std::move(errand), std::move(requests));
}

void Service::take_news() {
  inbox_.take(news_);
  for (News& news : news_) {
    std::visit(Overloaded{
                   [&](Changed& change) { scheduler_.set(std::move(change.object)); },
                   [&](const Deleted& change) { scheduler_.remove(change.object); },
                   [&](const Currency& state) {
                     scheduler_.set_served(*state.kind, state.is_served);
                     gate_.set_synced(watch_of(*state.kind), state.current);
                   },
                   [&](Elected) { gate_.set_elected(); },
               },
               news);
  }
}

void Service::send(runtime::Errand errand, std::vector<kube::Request> requests) {
  kube::Request first = std::move(requests.front());
  requests.erase(requests.begin());
  transport_.send(std::move(first), [this, errand = std::move(errand),
                                     rest = std::move(requests)](const kube::Response& response) {
    if (response.ok() && !rest.empty()) return send(errand, rest);
    window_.note_answered();
    finish(errand, outcome_of(errand.write, response));
  });
}

void Service::hear(size_t provider, Supplier::Report report) {
  scheduler_.autoscaler().report(provider, std::move(report.groups));
  if (report.errand) finish(*report.errand, report.outcome);
}

void Service::finish(const runtime::Errand& errand, const control::Outcome& outcome) {
  metrics_.count_write(errand.write, outcome);
  metrics_.usage.note_finished(errand.write, outcome, now());
  scheduler_.finish(errand, outcome, now());
  if (runtime::asks_for_pause(errand.write, outcome)) window_.narrow(now());
  using enum control::Outcome::Kind;
  if (outcome.kind == Done) return;
  // Writes fail in crowds, and one line a second says as much as all of them.
  const bool routine = outcome.kind == Outdated || now() < quiet_until_;
  if (!routine) quiet_until_ = now() + 1s;
  (routine ? log::debug : log::warning)("a write failed", {{"cause", outcome.message}});
}

void Service::publish() {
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
  metrics_.show_brake(scheduler_.engine().brake());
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
  if (candidacy_ && window_.in_flight() == 0) candidacy_->resign();
}

size_t Service::watch_of(const dialects::Kind& kind) const {
  return &kind - catalog_.kinds().data();
}

Duration Service::time_to_wait() const {
  const Time time = now();
  Time wake = time + kLongestWait;
  if (gate_.is_open()) {
    wake = std::min(wake, scheduler_.next_decision());
    if (window_.has_room(time))
      wake = std::min({wake, scheduler_.next_write(), scheduler_.next_look()});
  }
  return std::max(wake, time) - time;
}

// The wall clock may be set back or forth, and timeouts must not follow it.
Time Service::now() const {
  return started_ + std::chrono::floor<Duration>(transport_.now() - started_instant_);
}

}  // namespace muster::live
