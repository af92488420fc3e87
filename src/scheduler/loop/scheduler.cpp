#include "scheduler/loop/scheduler.h"

#include <algorithm>

#include "scheduler/loop/controller_set.h"
#include "scheduler/status/brake_notices.h"

namespace muster::loop {
namespace {

// A cycle ends after this many search steps, which take some milliseconds, so that watch events and
// the outcomes of writes are not kept waiting.
constexpr int64_t kStepsPerDecision = 100'000;
constexpr Duration kLongestDeferral = std::chrono::seconds(2);

}  // namespace

Scheduler::Scheduler(SchedulerOptions options)
    : options_(std::move(options)),
      engine_(options_.settings),
      cache_(engine_, options_.settings),
      controllers_(std::make_unique<ControllerSet>(engine_, cache_, options_)),
      writes_(controllers_->enabled(options_), options_.settings.scope) {
  if (options_.dry_runs_pods && !options_.is_dry_run) cache_.write_feedback().dry_runs().enable();
}

Scheduler::~Scheduler() = default;

void Scheduler::set_served(const dialects::Kind& kind, bool is_served) {
  cache_.set_served(std::string(kind.name) + '.' + std::string(kind.group), is_served);
}

cache::CacheChanges Scheduler::apply_changes(Time now) {
  cache::CacheChanges changes = cache_.flush(now);
  for (const EnabledController& entry : writes_.controllers())
    entry.controller->on_changes(changes, now);
  return changes;
}

void Scheduler::decide(Time now) {
  if (defers_first_decision(now)) return;
  if (!std::exchange(has_decided_, true)) cache_.restore_partial_gangs(now);
  const engine::Decisions decisions = engine_.decide(now, kStepsPerDecision);
  next_change_ = decisions.next_deadline;
  next_decision_ = std::min(decisions.next_deadline, decisions.idle_deadline);
  for (const auto& [workload, ranks] : decisions.regroupings)
    cache_.reselect_quorum(workload, ranks);
  for (const EnabledController& entry : writes_.controllers())
    entry.controller->on_decisions(decisions, now);
  writes_.set_starting_work(controllers_->workloads.awaits_first_pods());
}

// The first cycle waits briefly for the dry runs of pod templates. Otherwise work whose pods need
// what the admission plugins add would lose its reservation at each restart.
bool Scheduler::defers_first_decision(Time now) {
  if (has_decided_) return false;
  first_decision_by_ = std::min(first_decision_by_, now + kLongestDeferral);
  const bool defers = cache_.dry_run_cache().is_awaited() && now < first_decision_by_;
  if (!defers) first_decision_by_ = kNever;
  next_decision_ = next_change_ = first_decision_by_;
  writes_.restrict_to(defers ? &controllers_->pod_dry_runs : nullptr);
  return defers;
}

std::optional<PendingWrite> Scheduler::next_write(Time now, WriteRoom room) {
  std::optional<PendingWrite> pending = writes_.next_write(now, room);
  controllers::EventRecorder& events = controllers_->event_recorder;
  if (pending && pending->sender != &events) events.on_other_write(now);
  return pending;
}

Time Scheduler::next_decision() const {
  return std::min({next_decision_, next_change(), controllers_->autoscaler.next_idle_deadline()});
}

Time Scheduler::next_change() const {
  if (controllers_->pre_binder.needs_cycle() || controllers_->binder.needs_cycle() ||
      engine_.has_eviction_requests())
    return controllers::kAtOnce;
  return std::min({next_change_, cache_.next_deadline(), controllers_->autoscaler.next_cycle()});
}

Time Scheduler::next_worker_poll() const {
  return std::max(controllers_->dispatcher.next_idle_deadline(), writes_.paused_until());
}

Duration Scheduler::worker_poll_interval() const {
  return controllers_->dispatcher.rebid_interval();
}

engine::Preview Scheduler::preview(dialects::Object work, Time now, bool with_suggestions) {
  return engine_.preview(cache_.preview_workload(std::move(work), now), now, with_suggestions);
}

std::optional<controllers::Write> Scheduler::crash_write(Time now) const {
  return controllers_->brake.record_crash(now);
}

std::vector<std::string> Scheduler::notices() const {
  std::vector<std::string> notices = status::brake_notices(engine_.brake());
  if (options_.is_dry_run) notices.emplace_back("This is a dry run: Muster changes nothing.");
  return notices;
}

int64_t Scheduler::shed_events() const { return controllers_->event_recorder.shed(); }

controllers::autoscaling::Autoscaler& Scheduler::autoscaler() { return controllers_->autoscaler; }

controllers::multikueue::WorkerCache& Scheduler::worker_cache() {
  return controllers_->worker_cache;
}

}  // namespace muster::loop
