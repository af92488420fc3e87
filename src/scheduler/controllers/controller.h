#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "engine/engine.h"
#include "scheduler/cache/cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers {

// Turns objects and decisions into writes. It is asked for one only when that can be sent, so no
// write grows stale in a queue. It has no clock or I/O.
class Controller {
 public:
  virtual ~Controller() = default;

  virtual void on_changes(const cache::CacheChanges& /*changes*/, Time /*now*/) {}
  virtual void on_decisions(const engine::Decisions& /*decisions*/, Time /*now*/) {}

  virtual std::optional<Write> next_write(Time now) = 0;
  // Comes once for each write.
  virtual void on_outcome(const Write& /*write*/, const Outcome& /*outcome*/, Time /*now*/) {}
  // When `next_write` may have something; any time in the past if it may now.
  virtual Time next_deadline() const = 0;
};

inline constexpr Time kAtOnce = Time::min();

// For a step that makes several writes at once, and hands them out one by one.
template <typename WriteOrAction>
std::optional<Write> pop_write(std::deque<WriteOrAction>& writes) {
  if (writes.empty()) return std::nullopt;
  Write write{std::move(writes.front())};
  writes.pop_front();
  return write;
}

}  // namespace muster::controllers
