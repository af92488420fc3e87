#include "control/chronicler.h"

#include <algorithm>

namespace muster::control {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestPause = 1s;
constexpr Duration kPausePerOutcome = 5ms;
constexpr Duration kLongestSavePause = 10min;

}  // namespace

void Chronicler::observe(const assembly::Changes& changes, Time now) {
  for (const std::string& space : changes.histories) {
    const auto [pace, added] = paces_.try_emplace(space);
    pace->second.unsaved = true;
    if (added) agenda_.set(space, now);
  }
}

std::optional<Write> Chronicler::next(Time now) {
  while (const std::optional<std::string> space = agenda_.take_due(now)) {
    const dialects::History* history = cache_.chronicle().history(*space);
    if (std::exchange(paces_.at(*space).unsaved, false) && history && !history->is_newer) {
      return Write{SaveHistory{history->metadata, *history}};
    }
    paces_.erase(*space);
  }
  return std::nullopt;
}

void Chronicler::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto& [object, history] = std::get<SaveHistory>(write.action);
  Pace& pace = paces_.at(object.space);
  const Duration usual = std::max(kShortestPause, kPausePerOutcome * std::ssize(history.outcomes));
  // A namespace that is gone needs no history.
  const bool failed =
      outcome.kind != Outcome::Kind::Done && outcome.kind != Outcome::Kind::Outdated;
  pace.pause = failed ? std::clamp(2 * pace.pause, usual, kLongestSavePause) : usual;
  pace.unsaved |= failed;
  agenda_.set(object.space, now + pace.pause);
}

}  // namespace muster::control
