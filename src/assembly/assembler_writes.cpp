// The assembler's part in what the API server answers to writes.
#include <algorithm>

#include "assembly/assembler.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

constexpr Duration kFirstWritePause = std::chrono::seconds(10);
constexpr Duration kLongestWritePause = std::chrono::minutes(10);

// Its quota and its nodes are then known to the engine alone, and can be taken back.
bool is_only_planned(const Assembly& assembly) {
  return !assembly.queue.empty() && assembly.keeps_record() && !assembly.recorded_admission() &&
         std::ranges::none_of(assembly.pods,
                              [](const auto& entry) { return entry.second->running(); });
}

}  // namespace

std::vector<WorkloadId> Assembler::note_dry_run(uint64_t key, const DryRuns::Answer& answer,
                                                Time now) {
  DryRuns::News news = dry_runs_.answer(key, answer, now);
  mark_all(news.changed);
  return std::move(news.unanswered);
}

void Assembler::note_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message,
                                  Time now) {
  Assembly& assembly = *assemblies_by_id_.at(id);
  const Duration pause =
      std::clamp(2 * assembly.failed_write->pause, kFirstWritePause, kLongestWritePause);
  assembly.failed_write = Boxed(FailedWrite{kind, std::move(message), pause, now + pause});
  mark_changed(assembly);
}

void Assembler::forget_failed_write(WorkloadId id) {
  Assembly& assembly = *assemblies_by_id_.at(id);
  if (std::exchange(assembly.failed_write, {})) mark_changed(assembly);
}

// Work keeps its place in line while its dry run is out, but nothing is done that a larger or a
// choosier pod would make wrong.
bool Assembler::follow_dry_run(Assembly& assembly, Workload& workload) const {
  const bool is_awaited = dry_runs_.is_awaited_by(assembly.id) && !assembly.has_live_pods();
  // Any other admission may be on its way to the API server.
  const bool may_withhold = assembly.awaits_dry_run || !engine_.admission(assembly.id);
  const bool was_withheld = std::exchange(assembly.awaits_dry_run,
                                          is_awaited && may_withhold && is_only_planned(assembly));
  workload.preempts &= !is_awaited;
  const Workload* planned = was_withheld ? engine_.workload(assembly.id) : nullptr;
  return planned && planned->root != workload.root && engine_.admission(assembly.id) &&
         is_only_planned(assembly);
}

bool Assembler::follow_failed_write(Assembly& assembly, Workload& workload, Time now) {
  const FailedWrite* failure = assembly.failed_write.get();
  if (!failure || failure->retry_at <= now) return false;
  alarms_.set_by(assembly.id, failure->retry_at);
  if (failure->is_of_eviction() || !is_only_planned(assembly)) return false;
  block(workload, {Blocker::Kind::Refused, failure->message});
  return engine_.admission(assembly.id) != nullptr;
}

}  // namespace muster::assembly
