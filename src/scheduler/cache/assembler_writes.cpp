// The assembler's part in what the API server answers to writes.
#include <algorithm>

#include "scheduler/cache/cache.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

constexpr Duration kFirstWritePause = std::chrono::seconds(10);
constexpr Duration kLongestWritePause = std::chrono::minutes(10);

// Its quota and its nodes are then known to the engine alone, and can be taken back.
bool is_only_planned(const WorkloadEntry& assembly) {
  return !assembly.queue.empty() && assembly.uses_kueue_workload() &&
         !assembly.recorded_admission() &&
         std::ranges::none_of(assembly.pods,
                              [](const auto& entry) { return entry.second->running(); });
}

}  // namespace

std::vector<WorkloadId> Cache::record_dry_run(uint64_t key, const DryRunCache::Result& result,
                                              Time now) {
  DryRunCache::AffectedWorkloads affected_workloads =
      dry_run_cache_.record_result(key, result, now);
  mark_all(affected_workloads.changed);
  return std::move(affected_workloads.unanswered);
}

void Cache::record_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message,
                                Time now) {
  WorkloadEntry& entry = *assemblies_by_id_.at(id);
  const Duration pause =
      std::clamp(2 * entry.failed_write->pause, kFirstWritePause, kLongestWritePause);
  entry.failed_write = CopyOnWrite(FailedWrite{kind, std::move(message), pause, now + pause});
  mark_changed(entry);
}

void Cache::clear_failed_write(WorkloadId id) {
  WorkloadEntry& entry = *assemblies_by_id_.at(id);
  if (std::exchange(entry.failed_write, {})) mark_changed(entry);
}

// Work keeps its place in line while its dry run is out, but nothing is done that a larger or a
// choosier pod would make wrong.
bool Cache::follow_dry_run(WorkloadEntry& entry, Workload& workload) const {
  const bool is_awaited = dry_run_cache_.is_awaited_by(entry.id) && !entry.has_live_pods();
  // Any other admission may be on its way to the API server.
  const bool may_withhold = entry.awaits_dry_run || !engine_.admission(entry.id);
  const bool was_withheld =
      std::exchange(entry.awaits_dry_run, is_awaited && may_withhold && is_only_planned(entry));
  workload.preempts &= !is_awaited;
  const Workload* planned = was_withheld ? engine_.workload(entry.id) : nullptr;
  return planned && planned->root != workload.root && engine_.admission(entry.id) &&
         is_only_planned(entry);
}

bool Cache::follow_failed_write(WorkloadEntry& entry, Workload& workload, Time now) {
  const FailedWrite* failure = entry.failed_write.get();
  if (!failure || failure->retry_at <= now) return false;
  alarms_.set_no_later_than(entry.id, failure->retry_at);
  if (failure->is_of_eviction() || !is_only_planned(entry)) return false;
  block(workload, {Blocker::Kind::Refused, failure->message});
  return engine_.admission(entry.id) != nullptr;
}

}  // namespace muster::cache
