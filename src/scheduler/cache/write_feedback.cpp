#include "scheduler/cache/write_feedback.h"

#include <utility>

#include "model/backoff.h"

namespace muster::cache {
namespace {

constexpr ExponentialBackoff kFailedWriteBackoff{std::chrono::seconds(10),
                                                 std::chrono::minutes(10)};

}  // namespace

std::vector<WorkloadId> WriteFeedback::record_dry_run(uint64_t key,
                                                      const DryRunCache::Result& result, Time now) {
  DryRunCache::AffectedWorkloads affected = dry_runs_.record_result(key, result, now);
  entries_.mark_dirty(affected.changed);
  return std::move(affected.unanswered);
}

void WriteFeedback::record_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message,
                                        Time now) {
  WorkloadEntry& entry = entries_.at(id);
  const Duration pause = kFailedWriteBackoff.after(entry.failed_write->pause);
  entry.failed_write = CopyOnWrite(FailedWrite{kind, std::move(message), pause, now + pause});
  entries_.mark_dirty(entry);
}

void WriteFeedback::clear_failed_write(WorkloadId id) {
  WorkloadEntry& entry = entries_.at(id);
  if (std::exchange(entry.failed_write, {})) entries_.mark_dirty(entry);
}

}  // namespace muster::cache
