#pragma once

#include <csignal>

#include "model/time.h"

namespace muster::cli {

// Blocks SIGINT, SIGTERM and SIGHUP until `wait` takes them. Create it before any thread starts.
class StopSignals {
 public:
  StopSignals();

  // Returns whether a signal came within the time.
  bool wait(Duration limit) const;

 private:
  sigset_t signals_{};
};

}  // namespace muster::cli
