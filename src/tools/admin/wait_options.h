#pragma once

#include <functional>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "model/time.h"

namespace muster::admin {

// How long a command waits for a controller.
struct WaitOptions {
  Duration timeout;
  // Sleeps for up to the given time, and returns whether the user has asked to stop.
  std::function<bool(Duration)> is_interrupted;

  // Polls `is_done` until the timeout. Throws std::runtime_error, whose message names `what`.
  void wait_for(std::string_view what, absl::FunctionRef<bool()> is_done) const;
};

}  // namespace muster::admin
