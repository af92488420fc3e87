#include "scheduler/status/workload_summary.h"

#include <array>
#include <cstddef>

namespace muster::status {

std::string_view name_of(WorkloadState state) {
  constexpr std::array kNames = {"Pending", "Running", "Finished", "Failed"};
  return kNames.at(static_cast<size_t>(state));
}

}  // namespace muster::status
