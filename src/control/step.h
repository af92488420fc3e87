#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "assembly/assembler.h"
#include "control/write.h"
#include "engine/engine.h"

namespace muster::control {

// Turns objects and decisions into writes. It is asked for one only when that can be sent, so no
// write grows stale in a queue. It has no clock or I/O.
class Step {
 public:
  virtual ~Step() = default;

  virtual void observe(const assembly::Changes& /*changes*/, Time /*now*/) {}
  virtual void follow(const engine::Decisions& /*decisions*/, Time /*now*/) {}

  virtual std::optional<Write> next(Time now) = 0;
  // Comes once for each write.
  virtual void finished(const Write& /*write*/, const Outcome& /*outcome*/, Time /*now*/) {}
  // When `next` may have something; any time in the past if it may now.
  virtual Time wake() const = 0;
};

inline constexpr Time kAtOnce = Time::min();

// For a step that makes several writes at once, and hands them out one by one.
template <typename WriteOrAction>
std::optional<Write> take_first(std::deque<WriteOrAction>& writes) {
  if (writes.empty()) return std::nullopt;
  Write write{std::move(writes.front())};
  writes.pop_front();
  return write;
}

}  // namespace muster::control
