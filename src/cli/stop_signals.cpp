#include "cli/stop_signals.h"

#include <absl/time/time.h>

namespace muster::cli {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals_, number);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  // SIGPIPE is ignored, so that a closed output cannot end the process before it has cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
}

bool StopSignals::wait(Duration limit) const {
  const timespec timeout = absl::ToTimespec(absl::FromChrono(limit));
  return sigtimedwait(&signals_, nullptr, &timeout) > 0;
}

}  // namespace muster::cli
