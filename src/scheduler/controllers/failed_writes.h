#pragma once

#include <string_view>

#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Records in the cache that a write for the workload has failed for good, so that the workload goes
// on without it. Each distinct failure also gets one event.
void record_failed_write(const cache::CacheView& cache, cache::WriteFeedback& feedback,
                         EventRecorder& event_recorder, WorkloadId id,
                         cache::FailedWrite::Kind kind, std::string_view cause, Time now);

}  // namespace muster::controllers
