#include "scheduler/controllers/failed_writes.h"

#include <array>

#include <fmt/format.h>

namespace muster::controllers {

void record_failed_write(const cache::CacheView& cache, cache::WriteFeedback& feedback,
                         EventRecorder& event_recorder, WorkloadId id,
                         cache::FailedWrite::Kind kind, std::string_view cause, Time now) {
  constexpr std::array kFailures = {
      "has a Workload that could not be written", "could not be resumed", "could not be started",
      "could not be suspended", "has a template that could not be put back"};
  std::string message = fmt::format("{}: {}", kFailures.at(static_cast<size_t>(kind)), cause);
  const cache::WorkloadEntry& entry = *cache.workload(id);
  if (entry.failed_write->message != message) event_recorder.warn(entry, "WriteFailed", message);
  feedback.record_failed_write(id, kind, std::move(message), now);
}

}  // namespace muster::controllers
