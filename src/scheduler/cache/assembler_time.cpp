// The assembler's part in time: how far each workload has come, and who waits for that.
#include "scheduler/cache/cache.h"
#include "scheduler/cache/timing.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using dialects::RunOutcome;

// Objects that are applied together arrive in any order, so a dependant must not be let go by the
// last run of what is about to be submitted again.
constexpr Duration kTimeToArrive = std::chrono::seconds(5);

bool has_ended(std::optional<RunOutcome> run_outcome) {
  return run_outcome == RunOutcome::Succeeded || run_outcome == RunOutcome::Failed;
}

}  // namespace

void Cache::set_history(const dialects::HistoryObject& history, bool exists) {
  exists ? history_store_.merge(history) : history_store_.forget(history.metadata.ns);
  mark_all(dependency_graph_.dependants_in(history.metadata.ns));
}

void Cache::follow_course(WorkloadEntry& entry, Time now) {
  RunState& run_state = entry.run_state;
  const std::optional<RunOutcome> before = run_state.outcome;
  std::optional<RunOutcome> run_outcome = run_outcome_of(entry);
  if (run_outcome) {
    const dialects::ObjectMeta& object = *entry.metadata();
    const bool is_other =
        entry.key->kind != WorkloadKey::Kind::PodGroup && run_state.uid != object.uid;
    if (is_other || (before == RunOutcome::Succeeded && !has_ended(run_outcome)) ||
        run_state.uid.empty()) {
      run_state = {.uid = object.uid, .created = object.created};
    }
    run_state.has_started |= run_outcome == RunOutcome::Started;
    if (run_state.has_started && run_outcome == RunOutcome::Waiting)
      run_outcome = RunOutcome::Started;
  }
  if (const Time since = engine_.start_of(entry.id).first; since != kNever)
    run_state.last_start = since;
  // Somebody may have begun to wait for its start since that was first noted.
  if (run_outcome != run_state.outcome && (run_outcome || before == RunOutcome::Started))
    note_fate(entry, run_outcome.value_or(RunOutcome::Started), now);
  run_state.outcome = run_outcome;
  if (run_outcome != before)
    mark_all(dependency_graph_.dependants_of(entry.key->namespaced_name()));

  static const std::vector<dialects::Dependency> nothing;
  const bool may_wait = run_outcome == RunOutcome::Waiting;
  mark_all(dependency_graph_.set(entry, may_wait ? entry.timing_options().depends_on : nothing));
}

void Cache::note_fate(const WorkloadEntry& entry, RunOutcome run_outcome, Time now) {
  const RunState& run_state = entry.run_state;
  const WorkloadKey& key = *entry.key;
  // Annexes and other schedulers' Jobs are many, and are remembered only for those who wait for
  // them.
  if ((!is_ours(entry) || entry.as_child) && !dependency_graph_.is_awaited(key.namespaced_name()) &&
      !history_store_.outcome_of(key.ns, key.name)) {
    return;
  }
  history_store_.record_outcome(key, {run_outcome, run_state.created});
  if (run_outcome == RunOutcome::Succeeded && run_state.last_start != kNever &&
      !timing_of(entry).runtime_key.empty()) {
    history_store_.record_run_time(key.ns, runtime_key_of(entry), now - run_state.last_start, now);
  }
}

void Cache::add_timing(const WorkloadEntry& entry, Workload& workload) const {
  workload.timing = timing_of(entry);
  const std::string& ns = entry.key->ns;
  const auto find_fate = [&](const dialects::Dependency& dependency) -> std::optional<RunOutcome> {
    const auto& [name, on] = dependency;
    std::optional<RunOutcome> run_outcome;
    for (auto other = assemblies_.lower_bound({ns, name});
         other != assemblies_.end() && other->first.ns == ns && other->first.name == name;
         ++other) {
      // An owner goes before a group or a pod of its name.
      if (other->second.run_state.outcome &&
          (!run_outcome || !other->second.is_group() || other->second.framework))
        run_outcome = other->second.run_state.outcome;
    }
    if (run_outcome) return run_outcome;
    const std::optional<RunOutcome> last = history_store_.outcome_of(ns, name);
    if (!has_ended(last) &&
        (last != RunOutcome::Started || on != dialects::Dependency::On::Started))
      return std::nullopt;
    workload.timing.not_before = entry.run_state.created + kTimeToArrive;
    return last;
  };
  if (std::optional<Blocker> blocker = dependency_graph_.blocker_of(entry, find_fate)) {
    workload.timing.not_before = {};
    block(workload, std::move(*blocker));
  }
}

}  // namespace muster::cache
