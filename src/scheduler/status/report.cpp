#include "scheduler/status/report.h"

#include <algorithm>
#include <array>

namespace muster::status {

int64_t Report::count(State state) const {
  return std::ranges::count(workloads, state, &Workload::state);
}

std::string_view name_of(Report::State state) {
  constexpr std::array kNames = {"Pending", "Running", "Finished", "Failed"};
  return kNames.at(static_cast<size_t>(state));
}

}  // namespace muster::status
