#pragma once

#include <string_view>

#include "control/announcer.h"

namespace muster::control {

// Has the workload say that a write for it has failed for good, and do without that write.
void record_failed_write(assembly::Cache& cache, EventRecorder& event_recorder, WorkloadId id,
                assembly::FailedWrite::Kind kind, std::string_view cause, Time now);

}  // namespace muster::control
