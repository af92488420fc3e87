#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "engine/engine.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers {

// Turns changes of the cache and decisions of the engine into writes. The loop asks for a write
// only when it can send one, so no write grows stale in a queue. A controller has no clock or I/O.
class Controller {
 public:
  virtual ~Controller() = default;

  // Reports what a flush of the cache has changed. A standby replica gets only these calls.
  virtual void on_changes(const cache::CacheChanges& /*changes*/, Time /*now*/) {}
  // Reports what a scheduling cycle has decided.
  virtual void on_decisions(const engine::Decisions& /*decisions*/, Time /*now*/) {}

  // Returns the next write to send. A controller may limit its work in one call, so only
  // `next_deadline` says whether more is to come.
  virtual std::optional<Write> next_write(Time now) = 0;
  // Reports how a write went. It is called exactly once for each write.
  virtual void on_outcome(const Write& /*write*/, const Outcome& /*outcome*/, Time /*now*/) {}
  // When `next_write` should be called again; a time in the past means at once.
  virtual Time next_deadline() const = 0;
};

inline constexpr Time kAtOnce = Time::min();

// Takes the oldest write of a controller whose sync makes several writes at once.
template <typename WriteOrAction>
std::optional<Write> pop_write(std::deque<WriteOrAction>& writes) {
  if (writes.empty()) return std::nullopt;
  Write write{std::move(writes.front())};
  writes.pop_front();
  return write;
}

}  // namespace muster::controllers
