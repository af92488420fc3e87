#pragma once

#include <optional>
#include <stdexcept>

#include "sim/api_server/fake_api_server.h"

namespace muster::faults {

// From a decision to its first write, behind others that fail and are tried again.
inline constexpr Duration kTimeToAct = std::chrono::minutes(3);

// Its message begins with the promise that is broken, and a colon.
struct BrokenPromise : std::runtime_error {
  using runtime_error::runtime_error;
};

// Who sent a write, and what it could have known.
struct Sender {
  Time horizon = {};
  bool is_deposed = false;
};

// What a trial asks of the auditor of its family. All of these may throw BrokenPromise.
class Checker : public sim::Watcher {
 public:
  // The write is sent now.
  virtual void on_write(const controllers::Write& write, const Sender& sender) = 0;
  // The changes that follow are this sender's; with none, the world's.
  virtual void attribute_to(std::optional<Sender> sender) = 0;
  // Call it before the clock moves on, and after.
  virtual void on_time_passing() = 0;
  virtual void check_rest() const = 0;
  // When a pod last got a node or left one, or a node group last changed.
  virtual Time last_move() const = 0;
};

}  // namespace muster::faults
