#include "runtime/scheduler.h"

#include <algorithm>

namespace muster::runtime {
namespace {

// Some milliseconds' worth, after which news and answers get their turn.
constexpr int64_t kStepsPerDecision = 100'000;

constexpr Duration kShortestPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::seconds(30);

}  // namespace

Scheduler::Scheduler(Options options)
    : settings_(std::move(options.settings)),
      engine_(settings_),
      cache_(engine_, settings_),
      announcer_(std::move(options.on_event)),
      binder_(engine_, cache_, settings_, announcer_),
      releaser_(engine_, cache_, announcer_),
      admitter_(engine_, cache_, settings_, announcer_),
      queue_reporter_(engine_, cache_, settings_),
      reporter_(engine_, cache_, announcer_),
      steps_{&binder_, &releaser_, &admitter_} {
  if (options.reports) steps_.insert(steps_.end(), {&queue_reporter_, &reporter_, &announcer_});
}

// When the server asks for a pause, it means all of us.
void Scheduler::finish(const Errand& errand, const control::Outcome& outcome, Time now) {
  if (outcome.kind == control::Outcome::Kind::Throttled) {
    paused_until_ = std::max(paused_until_,
                             now + std::clamp(outcome.retry_after, kShortestPause, kLongestPause));
  }
  errand.sender->finished(errand.write, outcome, now);
}

assembly::Changes Scheduler::absorb(Time now) {
  assembly::Changes changes = cache_.flush();
  for (control::Step* step : steps_) step->observe(changes, now);
  return changes;
}

void Scheduler::decide(Time now) {
  const engine::Decisions decisions = engine_.decide(now, kStepsPerDecision);
  next_decision_ = decisions.wake;
  for (control::Step* step : steps_) step->follow(decisions, now);
}

std::optional<Errand> Scheduler::next_errand(Time now) {
  if (now < paused_until_) return std::nullopt;
  for (control::Step* step : steps_) {
    std::optional<control::Write> write = step->next(now);
    if (!write) continue;
    if (step != &announcer_) announcer_.give_way(now);
    return Errand{std::move(*write), step};
  }
  return std::nullopt;
}

Time Scheduler::next_write() const {
  Time wake = kNever;
  for (const control::Step* step : steps_) wake = std::min(wake, step->wake());
  return std::max(wake, paused_until_);
}

}  // namespace muster::runtime
