#include "runtime/scheduler.h"

#include <algorithm>

#include "views/brake.h"

namespace muster::runtime {
namespace {

// Some milliseconds' worth, after which news and answers get their turn.
constexpr int64_t kStepsPerDecision = 100'000;

constexpr Duration kShortestPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::seconds(30);
// A burst is a second's worth of writes that come faster than this.
constexpr Duration kTimePerWrite{10};
constexpr Duration kBurst = std::chrono::seconds(1);
constexpr Duration kLongestSilence = std::chrono::seconds(10);
constexpr Duration kLongestDeferral = std::chrono::seconds(2);

}  // namespace

Scheduler::Scheduler(Options options)
    : settings_(std::move(options.settings)),
      engine_(settings_),
      cache_(engine_, settings_),
      announcer_(std::move(options.on_event)),
      binder_(engine_, cache_, settings_, announcer_, preparer_),
      releaser_(engine_, cache_, announcer_),
      admitter_(engine_, cache_, settings_, announcer_),
      policy_reporter_(engine_, cache_, options.reports),
      queue_reporter_(engine_, cache_, settings_),
      reporter_(engine_, cache_, announcer_),
      steps_{&untracker_,      &node_failures_, &preparer_,       &binder_,
             &releaser_,       &admitter_,      &failer_,         &descheduler_,
             &start_timeouts_, &node_marker_,   &policy_reporter_} {
  if (options.is_dry_run) {
    steps_ = {&shadow_};
    urgent_steps_ = 1;
    return;
  }
  if (options.dry_runs_pods) {
    cache_.dry_runs().enable();
    steps_.insert(std::ranges::find(steps_, &admitter_), &dry_runner_);
  }
  if (settings_.volcano.controllers) steps_.insert(steps_.end(), {&volcano_jobs_, &volcano_flows_});
  if (settings_.volcano.controllers || settings_.is_simulated) steps_.push_back(&volcano_crons_);
  if (settings_.dispatching.is_on) steps_.push_back(&dispatcher_);
  if (settings_.dispatching.is_on && options.reports) steps_.push_back(&worker_reporter_);
  // A purchase is one write, and minutes hang on it.
  if (settings_.autoscaling.is_on) steps_.insert(steps_.begin(), &autoscaler_);
  if (settings_.autoscaling.is_on && options.reports) steps_.push_back(&requester_);
  if (settings_.autoscaling.is_beside_another && options.reports) steps_.push_back(&keeper_);
  // Without another autoscaler it only deletes those of an earlier run.
  if (options.reports) steps_.push_back(&placeholders_);
  if (options.reports) steps_.insert(steps_.begin(), &brakeman_);
  urgent_steps_ = steps_.size();
  if (options.reports)
    steps_.insert(steps_.end(), {&volcano_reporter_, &chronicler_, &queue_reporter_,
                                 &group_reporter_, &reporter_, &announcer_});
}

Scheduler::~Scheduler() = default;

// A disruption budget says no the same way, and a worker speaks for itself alone.
bool asks_for_pause(const control::Write& write, const control::Outcome& outcome) {
  const auto* eviction = std::get_if<control::Evict>(&write.action);
  return outcome.kind == control::Outcome::Kind::Throttled && !(eviction && eviction->asks) &&
         !std::holds_alternative<control::WriteAbroad>(write.action);
}

void Scheduler::finish(const Errand& errand, const control::Outcome& outcome, Time now) {
  if (asks_for_pause(errand.write, outcome)) {
    paused_until_ = std::max(paused_until_,
                             now + std::clamp(outcome.retry_after, kShortestPause, kLongestPause));
  }
  errand.sender->finished(errand.write, outcome, now);
}

assembly::Changes Scheduler::absorb(Time now) {
  assembly::Changes changes = cache_.flush(now);
  for (control::Step* step : steps_) step->observe(changes, now);
  return changes;
}

// Work whose pods need what admission adds would otherwise lose its reservation at each restart.
bool Scheduler::defers_first_decision(Time now) {
  if (has_decided_) return false;
  first_decision_by_ = std::min(first_decision_by_, now + kLongestDeferral);
  if (!cache_.dry_runs().is_awaited() || first_decision_by_ <= now) first_decision_by_ = kNever;
  next_decision_ = next_change_ = first_decision_by_;
  return first_decision_by_ != kNever;
}

void Scheduler::decide(Time now) {
  if (defers_first_decision(now)) return;
  if (!std::exchange(has_decided_, true)) cache_.recall_breaches(now);
  const engine::Decisions decisions = engine_.decide(now, kStepsPerDecision);
  next_change_ = decisions.wake;
  next_decision_ = std::min(decisions.wake, decisions.idle_wake);
  for (const auto& [workload, ranks] : decisions.regroupings) cache_.regroup(workload, ranks);
  for (control::Step* step : steps_) step->follow(decisions, now);
}

std::optional<Errand> Scheduler::next_errand(Time now) {
  if (now < paused_until_) return std::nullopt;
  for (size_t index = 0; index < steps_.size(); ++index) {
    if (index == urgent_steps_ && now < reports_resume()) return std::nullopt;
    if (first_decision_by_ != kNever && steps_[index] != &dry_runner_) continue;
    std::optional<control::Write> write = next_of(*steps_[index], now);
    if (!write) continue;
    if (index < urgent_steps_)
      busy_until_ = std::min(std::max(busy_until_, now) + kTimePerWrite, now + 2 * kBurst);
    if (steps_[index] != &announcer_) announcer_.give_way(now);
    return Errand{std::move(*write), steps_[index]};
  }
  reported_at_ = now;
  return std::nullopt;
}

// Whatever a step makes of an object outside the scope, that is another scheduler's to write.
std::optional<control::Write> Scheduler::next_of(control::Step& step, Time now) const {
  const bool is_unbounded = &step == &brakeman_ || &step == &autoscaler_ || &step == &announcer_;
  std::optional<control::Write> write = step.next(now);
  if (!write || is_unbounded || settings_.pilot.covers(control::object_of(write->action).space))
    return write;
  step.finished(*write, {}, now);
  return std::nullopt;
}

std::vector<std::string> Scheduler::notices() const {
  std::vector<std::string> notices = views::notices_of(engine_.brake());
  if (steps_[0] == &shadow_) notices.emplace_back("This is a dry run: Muster changes nothing.");
  return notices;
}

// Statuses give way to a burst of binds and creations, since the server has only so much to give.
Time Scheduler::reports_resume() const {
  return std::min(busy_until_ - kBurst, reported_at_ + kLongestSilence);
}

Time Scheduler::next_write() const {
  if (first_decision_by_ != kNever) return std::max(dry_runner_.wake(), paused_until_);
  Time wake = kNever;
  for (size_t index = 0; index < steps_.size(); ++index)
    wake = std::min(wake, std::max(steps_[index]->wake(),
                                   index < urgent_steps_ ? control::kAtOnce : reports_resume()));
  return std::max(wake, paused_until_);
}

}  // namespace muster::runtime
