#include "scheduler/loop/scheduler.h"

#include <algorithm>

#include "scheduler/status/brake_notices.h"

namespace muster::loop {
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
      event_recorder_(std::move(options.on_event)),
      binder_(engine_, cache_, cache_.write_feedback(), settings_, event_recorder_, pre_binder_),
      evictor_(engine_, cache_, cache_.write_feedback(), event_recorder_),
      workload_controller_(engine_, cache_, cache_.write_feedback(), settings_, event_recorder_),
      telemetry_policy_controller_(engine_, cache_, options.reports),
      queue_status_controller_(engine_, cache_, settings_),
      pending_status_controller_(engine_, cache_, event_recorder_),
      controllers_{&job_finalizer_controller_,
                   &node_failure_controller_,
                   &pre_binder_,
                   &binder_,
                   &evictor_,
                   &workload_controller_,
                   &gang_failure_controller_,
                   &descheduler_,
                   &start_timeout_controller_,
                   &node_set_aside_controller_,
                   &telemetry_policy_controller_} {
  if (options.is_dry_run) {
    controllers_ = {&dry_run_controller_};
    urgent_controllers_ = 1;
    return;
  }
  if (options.dry_runs_pods) {
    cache_.write_feedback().dry_runs().enable();
    controllers_.insert(std::ranges::find(controllers_, &workload_controller_),
                        &pod_dry_run_controller_);
  }
  if (settings_.volcano.controllers)
    controllers_.insert(controllers_.end(), {&volcano_jobs_, &volcano_flows_});
  if (settings_.volcano.controllers || settings_.is_simulated)
    controllers_.push_back(&volcano_crons_);
  if (settings_.multikueue.is_on) controllers_.push_back(&dispatcher_);
  if (settings_.multikueue.is_on && options.reports)
    controllers_.push_back(&worker_status_controller_);
  // A purchase is one write, and minutes hang on it.
  if (settings_.autoscaling.is_on) controllers_.insert(controllers_.begin(), &autoscaler_);
  if (settings_.autoscaling.is_on && options.reports)
    controllers_.push_back(&provisioning_controller_);
  if (settings_.autoscaling.has_other_autoscaler && options.reports)
    controllers_.push_back(&scale_down_guard_);
  // Without another autoscaler it only deletes those of an earlier run.
  if (options.reports) controllers_.push_back(&placeholder_controller_);
  if (options.reports) controllers_.insert(controllers_.begin(), &brake_controller_);
  urgent_controllers_ = controllers_.size();
  if (options.reports)
    controllers_.insert(
        controllers_.end(),
        {&volcano_reporter_, &history_controller_, &queue_status_controller_,
         &pod_group_status_controller_, &pending_status_controller_, &event_recorder_});
}

Scheduler::~Scheduler() = default;

// A disruption budget says no the same way, and a worker speaks for itself alone.
bool asks_for_pause(const controllers::Write& write, const controllers::Outcome& outcome) {
  const auto* eviction = std::get_if<dialects::Evict>(&write.any_write);
  return outcome.kind == controllers::Outcome::Kind::Throttled &&
         !(eviction && eviction->uses_eviction_api) &&
         !std::holds_alternative<dialects::WorkerWrite>(write.any_write);
}

void Scheduler::on_outcome(const PendingWrite& pending, const controllers::Outcome& outcome,
                           Time now) {
  if (asks_for_pause(pending.write, outcome)) {
    paused_until_ = std::max(paused_until_,
                             now + std::clamp(outcome.retry_after, kShortestPause, kLongestPause));
  }
  pending.sender->on_outcome(pending.write, outcome, now);
}

cache::CacheChanges Scheduler::apply_changes(Time now) {
  cache::CacheChanges changes = cache_.flush(now);
  for (controllers::Controller* controller : controllers_) controller->on_changes(changes, now);
  return changes;
}

// Work whose pods need what admission adds would otherwise lose its reservation at each restart.
bool Scheduler::defers_first_decision(Time now) {
  if (has_decided_) return false;
  first_decision_by_ = std::min(first_decision_by_, now + kLongestDeferral);
  if (!cache_.dry_run_cache().is_awaited() || first_decision_by_ <= now)
    first_decision_by_ = kNever;
  next_decision_ = next_change_ = first_decision_by_;
  return first_decision_by_ != kNever;
}

void Scheduler::decide(Time now) {
  if (defers_first_decision(now)) return;
  if (!std::exchange(has_decided_, true)) cache_.restore_partial_gangs(now);
  const engine::Decisions decisions = engine_.decide(now, kStepsPerDecision);
  next_change_ = decisions.next_deadline;
  next_decision_ = std::min(decisions.next_deadline, decisions.idle_deadline);
  for (const auto& [workload, ranks] : decisions.regroupings)
    cache_.reselect_quorum(workload, ranks);
  for (controllers::Controller* controller : controllers_) controller->on_decisions(decisions, now);
}

std::optional<PendingWrite> Scheduler::next_write(Time now) {
  if (now < paused_until_) return std::nullopt;
  for (size_t index = 0; index < controllers_.size(); ++index) {
    if (index == urgent_controllers_ && now < reports_resume()) return std::nullopt;
    if (first_decision_by_ != kNever && controllers_[index] != &pod_dry_run_controller_) continue;
    std::optional<controllers::Write> write = next_write_in_scope(*controllers_[index], now);
    if (!write) continue;
    if (index < urgent_controllers_)
      busy_until_ = std::min(std::max(busy_until_, now) + kTimePerWrite, now + 2 * kBurst);
    if (controllers_[index] != &event_recorder_) event_recorder_.on_other_write(now);
    return PendingWrite{std::move(*write), controllers_[index]};
  }
  reported_at_ = now;
  return std::nullopt;
}

// Whatever a step makes of an object outside the scope, that is another scheduler's to write.
std::optional<controllers::Write> Scheduler::next_write_in_scope(
    controllers::Controller& controller, Time now) const {
  const bool is_unbounded = &controller == &brake_controller_ || &controller == &autoscaler_ ||
                            &controller == &event_recorder_;
  std::optional<controllers::Write> write = controller.next_write(now);
  if (!write || is_unbounded || settings_.scope.covers(dialects::object_of(write->any_write).ns))
    return write;
  controller.on_outcome(*write, {}, now);
  return std::nullopt;
}

std::vector<std::string> Scheduler::notices() const {
  std::vector<std::string> notices = status::brake_notices(engine_.brake());
  if (controllers_[0] == &dry_run_controller_)
    notices.emplace_back("This is a dry run: Muster changes nothing.");
  return notices;
}

// Statuses give way to a burst of binds and creations, since the server has only so much to give.
Time Scheduler::reports_resume() const {
  return std::min(busy_until_ - kBurst, reported_at_ + kLongestSilence);
}

Time Scheduler::next_write_time() const {
  if (first_decision_by_ != kNever)
    return std::max(pod_dry_run_controller_.next_deadline(), paused_until_);
  Time deadline = kNever;
  for (size_t index = 0; index < controllers_.size(); ++index)
    deadline = std::min(
        deadline, std::max(controllers_[index]->next_deadline(),
                           index < urgent_controllers_ ? controllers::kAtOnce : reports_resume()));
  return std::max(deadline, paused_until_);
}

}  // namespace muster::loop
