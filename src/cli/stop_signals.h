#pragma once

#include <csignal>

#include "model/time.h"

namespace muster::cli {

// Holds SIGINT, SIGTERM and SIGHUP back until they are asked for. Make it before any thread starts.
class StopSignals {
 public:
  StopSignals();

  // Whether one came within the time.
  bool wait(Duration limit) const;

 private:
  sigset_t signals_{};
};

}  // namespace muster::cli
