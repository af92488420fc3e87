#pragma once

#include <optional>
#include <stdexcept>

#include "sim/api_server/fake_api_server.h"

namespace muster::faults {

// The longest time from a decision to its first write, which may wait behind others that are
// retried.
inline constexpr Duration kTimeToAct = std::chrono::minutes(3);

// A failed check. Its message begins with the name of the promise and a colon.
struct BrokenPromise : std::runtime_error {
  using runtime_error::runtime_error;
};

// The replica that sent a write. It had seen every change before `horizon`.
struct Sender {
  Time horizon = {};
  bool is_deposed = false;
};

// The interface of a trial's invariant checker. Any of its functions may throw BrokenPromise.
class Checker : public sim::Watcher {
 public:
  // Called when a write is sent.
  virtual void on_write(const controllers::Write& write, const Sender& sender) = 0;
  // Attributes the following changes to this sender, or with none to the cluster's own controllers.
  virtual void attribute_to(std::optional<Sender> sender) = 0;
  // Call this both before and after the clock moves.
  virtual void on_time_passing() = 0;
  virtual void check_rest() const = 0;
  // When a pod last got a node or left one, or a node group last changed.
  virtual Time last_move() const = 0;
};

}  // namespace muster::faults
