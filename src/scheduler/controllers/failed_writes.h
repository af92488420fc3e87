#pragma once

#include <string_view>

#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Has the workload say that a write for it has failed for good, and do without that write.
void record_failed_write(cache::Cache& cache, EventRecorder& event_recorder, WorkloadId id,
                         cache::FailedWrite::Kind kind, std::string_view cause, Time now);

}  // namespace muster::controllers
