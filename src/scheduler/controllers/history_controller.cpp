#include "scheduler/controllers/history_controller.h"

#include <algorithm>

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMinSaveInterval = 1s;
constexpr Duration kSaveIntervalPerOutcome = 5ms;
constexpr Duration kMaxSaveBackoff = 10min;

}  // namespace

void HistoryController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const std::string& ns : changes.histories) {
    if (unsaved_.insert(ns).second) queue_.add(ns, now);
  }
}

std::optional<Write> HistoryController::next_write(Time now) {
  while (const std::optional<std::string> ns = queue_.pop(now)) {
    const dialects::HistoryObject* history = cache_.history().find(*ns);
    if (unsaved_.erase(*ns) > 0 && history && !history->is_newer) {
      queue_.start_write(*ns);
      return Write{dialects::SaveHistory{history->metadata, *history}};
    }
    queue_.remove(*ns);
  }
  return std::nullopt;
}

void HistoryController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto& [object, history] = std::get<dialects::SaveHistory>(write.action);
  const Duration interval =
      std::max(kMinSaveInterval, kSaveIntervalPerOutcome * std::ssize(history.outcomes));
  queue_.finish_write(object.ns, now);
  // Outdated means that the namespace is gone, and so needs no history.
  if (outcome.kind == Outcome::Kind::Done || outcome.kind == Outcome::Kind::Outdated) {
    queue_.reset_backoff(object.ns, now);
    queue_.pause(object.ns, now + interval);
  } else {
    unsaved_.insert(object.ns);
    queue_.back_off(object.ns, {interval, kMaxSaveBackoff}, now);
  }
}

}  // namespace muster::controllers
