#include "scheduler/controllers/history_controller.h"

#include <algorithm>

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestPause = 1s;
constexpr Duration kPausePerOutcome = 5ms;
constexpr Duration kLongestSavePause = 10min;

}  // namespace

void HistoryController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const std::string& ns : changes.histories) {
    const auto [pace, added] = paces_.try_emplace(ns);
    pace->second.unsaved = true;
    if (added) timer_queue_.set(ns, now);
  }
}

std::optional<Write> HistoryController::next_write(Time now) {
  while (const std::optional<std::string> ns = timer_queue_.take_due(now)) {
    const dialects::HistoryObject* history = cache_.history().find(*ns);
    if (std::exchange(paces_.at(*ns).unsaved, false) && history && !history->is_newer) {
      return Write{dialects::SaveHistory{history->metadata, *history}};
    }
    paces_.erase(*ns);
  }
  return std::nullopt;
}

void HistoryController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto& [object, history] = std::get<dialects::SaveHistory>(write.any_write);
  Pace& pace = paces_.at(object.ns);
  const Duration usual = std::max(kShortestPause, kPausePerOutcome * std::ssize(history.outcomes));
  // A namespace that is gone needs no history.
  const bool failed =
      outcome.kind != Outcome::Kind::Done && outcome.kind != Outcome::Kind::Outdated;
  pace.pause = failed ? std::clamp(2 * pace.pause, usual, kLongestSavePause) : usual;
  pace.unsaved |= failed;
  timer_queue_.set(object.ns, now + pace.pause);
}

}  // namespace muster::controllers
