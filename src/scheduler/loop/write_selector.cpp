#include "scheduler/loop/write_selector.h"

#include <algorithm>
#include <variant>

namespace muster::loop {
namespace {

// The bounds on a pause that the API server asks for.
constexpr Duration kShortestPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::seconds(30);
// A burst is a second's worth of writes that come faster than one in each `kTimePerWrite`.
constexpr Duration kTimePerWrite{10};
constexpr Duration kBurst = std::chrono::seconds(1);
// Other writes wait for a burst no longer than this.
constexpr Duration kLongestDelay = std::chrono::seconds(10);

}  // namespace

// Two kinds of 429 are not about the API server's load: a disruption budget refuses an eviction
// with one, and a worker cluster's concerns only that worker.
bool asks_for_pause(const controllers::Write& write, const controllers::Outcome& outcome) {
  const auto* eviction = std::get_if<dialects::Evict>(&write.action);
  return outcome.kind == controllers::Outcome::Kind::Throttled &&
         !(eviction && eviction->uses_eviction_api) &&
         !std::holds_alternative<dialects::WorkerWrite>(write.action);
}

std::optional<PendingWrite> WriteSelector::next_write(Time now, WriteRoom room) {
  if (now < paused_until_) return std::nullopt;
  bool is_any_held = false;
  for (const EnabledController& entry : controllers_) {
    const bool is_held = now < held_until(entry, room);
    is_any_held |= is_held;
    if (is_held || (only_ && entry.controller != only_)) continue;
    std::optional<controllers::Write> write = next_write_in_scope(entry, now);
    if (!write) continue;
    if (entry.is_urgent) {
      busy_until_ = std::min(std::max(busy_until_, now) + kTimePerWrite, now + 2 * kBurst);
    } else {
      last_other_write_ = now;
    }
    return PendingWrite{std::move(*write), entry.controller};
  }
  if (!is_any_held) drained_at_ = now;
  return std::nullopt;
}

// An object outside the managed scope is another scheduler's to write. Its write is dropped, and
// reported as done so that the controller does not retry it.
std::optional<controllers::Write> WriteSelector::next_write_in_scope(const EnabledController& entry,
                                                                     Time now) const {
  std::optional<controllers::Write> write = entry.controller->next_write(now);
  if (!write || entry.ignores_scope || scope_.covers(dialects::object_of(write->action).ns))
    return write;
  entry.controller->on_outcome(*write, {}, now);
  return std::nullopt;
}

void WriteSelector::on_outcome(const PendingWrite& pending, const controllers::Outcome& outcome,
                               Time now) {
  if (asks_for_pause(pending.write, outcome)) {
    paused_until_ = std::max(paused_until_,
                             now + std::clamp(outcome.retry_after, kShortestPause, kLongestPause));
  }
  pending.sender->on_outcome(pending.write, outcome, now);
}

Time WriteSelector::next_deadline(WriteRoom room) const {
  Time deadline = kNever;
  for (const EnabledController& entry : controllers_) {
    if (only_ && entry.controller != only_) continue;
    deadline =
        std::min(deadline, std::max(entry.controller->next_deadline(), held_until(entry, room)));
  }
  return std::max(deadline, paused_until_);
}

Time WriteSelector::held_until(const EnabledController& entry, WriteRoom room) const {
  if (entry.is_urgent) return controllers::kAtOnce;
  if (room == WriteRoom::OnlyUrgent) return kNever;
  const Time after_burst = entry.waits_for_bursts
                               ? std::min(busy_until_ - kBurst, drained_at_ + kLongestDelay)
                               : controllers::kAtOnce;
  return is_work_starting_ ? std::max(after_burst, last_other_write_ + kTimePerWrite) : after_burst;
}

}  // namespace muster::loop
