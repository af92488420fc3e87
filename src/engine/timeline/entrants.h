#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/waiting/lobby.h"

namespace muster::engine {

// Who may be given a reservation.
struct Entry {
  Time now;
  int64_t bar;  // its priority must be above this
  absl::FunctionRef<bool(WorkloadId)> has_one;
  absl::FunctionRef<bool(const Line&)> line_may;
  absl::FunctionRef<bool(const Line&, const Ticket&)> ticket_may;
};

// At most one from each line that has been refused, the most deserving first. The queues take
// turns, so that no backlog has all the reservations. Within a queue they go by priority, and then
// by urgency: the time waited over the time asked for, times the number of pods to the power
// of 1.5. `steps` grows by the work done.
std::vector<WorkloadId> list_newcomers(const Lobby& lobby, const Entry& entry, int64_t& steps);

}  // namespace muster::engine
