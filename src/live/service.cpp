#include "live/service.h"

#include <algorithm>
#include <stdexcept>

#include "live/log.h"
#include "live/requests.h"
#include "model/overloaded.h"

namespace muster::live {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxInFlight = 64;
constexpr Duration kLongestWait = 1s;
constexpr Duration kStuck = 2min;
constexpr Duration kDrainLimit = 10s;

void log_event(const control::Announce& event) {
  log::info(event.note, {{"workload", event.workload}, {"reason", event.reason}});
}

std::set<const dialects::Kind*> watched_kinds() {
  std::set<const dialects::Kind*> watched;
  for (const dialects::Kind& kind : dialects::kinds()) {
    watched.insert(&kind);
  }
  return watched;
}

}  // namespace

Service::Service(const ServiceOptions& options)
    : instance_(options.instance),
      scheduler_({.settings = options.settings, .on_event = log_event}),
      transport_(options.server),
      stale_kinds_(watched_kinds()),
      elected_(!options.election),
      inbox_([this] { transport_.post([] {}); }),
      watches_(options.server, inbox_, metrics_) {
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
  while (!stopping_) {
    // Writes that are still on their way must not go out, so there is no draining.
    if (lease_lost_) throw std::runtime_error("lost the lease: " + *lease_lost_);
    take_turn();
    publish();
    transport_.poll(time_to_wait());
  }
  drain();
}

void Service::stop() {
  transport_.post([this] { stopping_ = true; });
}

bool Service::healthy() const { return transport_.now() - last_turn_.load() < kStuck; }

void Service::take_turn() {
  const kube::Instant began = transport_.now();
  last_turn_ = began;
  take_news();
  scheduler_.absorb(now());
  if (!may_write()) return;
  const bool had_work = !news_.empty() || scheduler_.next_decision() <= now();
  scheduler_.decide(now());
  if (had_work) {
    metrics_.decision_seconds.Observe(
        std::chrono::duration<double>(transport_.now() - began).count());
  }
  while (in_flight_ < kMaxInFlight && may_write()) {
    std::optional<runtime::Errand> errand = scheduler_.next_errand(now());
    if (!errand) break;
    ++in_flight_;
    auto requests = requests_for(errand->write, {instance_, transport_.wall_time()});
    send(std::move(*errand), std::move(requests));
  }
}

void Service::take_news() {
  inbox_.take(news_);
  for (News& news : news_) {
    std::visit(Overloaded{
                   [&](Changed& change) { scheduler_.set(std::move(change.object)); },
                   [&](const Deleted& change) { scheduler_.remove(change.object); },
                   [&](const Currency& state) {
                     if (state.current) {
                       stale_kinds_.erase(state.kind);
                     } else {
                       stale_kinds_.insert(state.kind);
                     }
                   },
                   [&](Elected) { elected_ = true; },
               },
               news);
  }
  if (stale_kinds_.empty() && !ready_.exchange(true)) log::info("every first list is in");
}

void Service::send(runtime::Errand errand, std::vector<kube::Request> requests) {
  kube::Request first = std::move(requests.front());
  requests.erase(requests.begin());
  transport_.send(std::move(first), [this, errand = std::move(errand),
                                     rest = std::move(requests)](const kube::Response& response) {
    if (response.ok() && !rest.empty()) return send(errand, rest);
    finish(errand, outcome_of(response));
  });
}

void Service::finish(const runtime::Errand& errand, const control::Outcome& outcome) {
  --in_flight_;
  metrics_.count_write(errand.write, outcome);
  scheduler_.finish(errand, outcome, now());
  using enum control::Outcome::Kind;
  if (outcome.kind == Done) return;
  // Writes fail in crowds, and one line a second says as much as all of them.
  const bool routine = outcome.kind == Outdated || now() < quiet_until_;
  if (!routine) quiet_until_ = now() + 1s;
  (routine ? log::debug : log::warning)("a write failed", {{"cause", outcome.message}});
}

void Service::publish() {
  metrics_.leader.Set(elected_ ? 1 : 0);
  metrics_.up_to_date.Set(stale_kinds_.empty() ? 1 : 0);
  metrics_.waiting_pods.Set(static_cast<double>(scheduler_.cache().waiting_pods()));
  metrics_.waiting_workloads.Set(static_cast<double>(scheduler_.engine().waiting_workloads()));
  metrics_.writes_in_flight.Set(in_flight_);
  metrics_.shed_events.Increment(static_cast<double>(scheduler_.shed_events()) -
                                 metrics_.shed_events.Value());
}

// The lease is freed only if no write of ours can land after the next leader's list.
void Service::drain() {
  log::info("stopping");
  const Time limit = now() + kDrainLimit;
  while (in_flight_ > 0 && now() < limit) transport_.poll(100ms);
  if (candidacy_ && in_flight_ == 0) candidacy_->resign();
}

bool Service::may_write() const {
  return elected_ && stale_kinds_.empty() && (!candidacy_ || candidacy_->leads());
}

Duration Service::time_to_wait() const {
  const Time time = now();
  Time wake = time + kLongestWait;
  if (may_write()) {
    wake = std::min(wake, scheduler_.next_decision());
    if (in_flight_ < kMaxInFlight) wake = std::min(wake, scheduler_.next_write());
  }
  return std::max(wake, time) - time;
}

// The wall clock may be set back or forth, and timeouts must not follow it.
Time Service::now() const {
  return started_ + std::chrono::floor<Duration>(transport_.now() - started_instant_);
}

}  // namespace muster::live
