#include "scheduler/cache/history_tracker.h"

#include <utility>
#include <vector>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/timing.h"

namespace muster::cache {
namespace {

using dialects::RunOutcome;

// Objects that are applied together arrive in any order. A dependant waits this long before it
// trusts a past run, since its dependency may be about to be submitted again.
constexpr Duration kTimeToArrive = std::chrono::seconds(5);

bool has_ended(std::optional<RunOutcome> outcome) {
  return outcome == RunOutcome::Succeeded || outcome == RunOutcome::Failed;
}

// Resets the RunState if the entry's objects belong to another run. Returns the run's outcome, in
// which a run that has started stays Started even if it is evicted.
RunOutcome advance_run(WorkloadEntry& entry, RunOutcome observed) {
  RunState& run = entry.run_state;
  const dialects::ObjectMeta& object = *entry.metadata();
  const bool is_recreated = entry.key->kind != WorkloadKey::Kind::PodGroup && run.uid != object.uid;
  const bool runs_again = run.outcome == RunOutcome::Succeeded && !has_ended(observed);
  if (is_recreated || runs_again || run.uid.empty())
    run = {.uid = object.uid, .created = object.created};
  run.has_started |= observed == RunOutcome::Started;
  return run.has_started && observed == RunOutcome::Waiting ? RunOutcome::Started : observed;
}

}  // namespace

void HistoryTracker::set(const dialects::HistoryObject& history, bool exists) {
  exists ? store_.merge(history) : store_.forget(history.metadata.ns);
  entries_.mark_dirty(dependencies_.dependants_in(history.metadata.ns));
}

void HistoryTracker::sync_run_state(WorkloadEntry& entry, Time now) {
  RunState& run = entry.run_state;
  const std::optional<RunOutcome> before = run.outcome;
  std::optional<RunOutcome> outcome = run_outcome_of(entry);
  if (outcome) outcome = advance_run(entry, *outcome);
  if (const Time start = engine_.start_of(entry.id).first; start != kNever) run.last_start = start;

  // When a started run's objects go, its start is recorded once more: a workload may have begun to
  // wait for that start in the meantime.
  if (outcome != run.outcome && (outcome || before == RunOutcome::Started))
    record_outcome(entry, outcome.value_or(RunOutcome::Started), now);
  run.outcome = outcome;
  if (outcome != before)
    entries_.mark_dirty(dependencies_.dependants_of(entry.key->namespaced_name()));

  static const std::vector<dialects::Dependency> none;
  const bool may_wait = outcome == RunOutcome::Waiting;
  entries_.mark_dirty(
      dependencies_.set(entry, may_wait ? entry.timing_options().depends_on : none));
}

void HistoryTracker::record_outcome(const WorkloadEntry& entry, RunOutcome outcome, Time now) {
  const RunState& run = entry.run_state;
  const WorkloadKey& key = *entry.key;
  // Child workloads and other schedulers' Jobs are many, so they are recorded only if a workload
  // waits for them, or if their name is in the history already.
  if ((!is_ours(entry, settings_) || entry.as_child) &&
      !dependencies_.is_awaited(key.namespaced_name()) && !store_.outcome_of(key.ns, key.name))
    return;
  store_.record_outcome(key, {outcome, run.created});
  if (outcome == RunOutcome::Succeeded && run.last_start != kNever &&
      !timing_of(entry).runtime_key.empty())
    store_.record_run_time(key.ns, runtime_key_of(entry), now - run.last_start, now);
}

void HistoryTracker::apply_dependencies(const WorkloadEntry& entry, Workload& workload) const {
  const std::string& ns = entry.key->ns;
  const auto outcome_of = [&](const dialects::Dependency& dependency) -> std::optional<RunOutcome> {
    if (const std::optional<RunOutcome> current = current_outcome(ns, dependency.name))
      return current;
    const std::optional<RunOutcome> past = store_.outcome_of(ns, dependency.name);
    const bool is_awaited_start =
        past == RunOutcome::Started && dependency.on == dialects::Dependency::On::Started;
    if (!has_ended(past) && !is_awaited_start) return std::nullopt;
    workload.timing.not_before = entry.run_state.created + kTimeToArrive;
    return past;
  };
  if (std::optional<Blocker> blocker = dependencies_.blocker_of(entry, outcome_of)) {
    workload.timing.not_before = {};
    block(workload, std::move(*blocker));
  }
}

// Of several entries with one name, an owner goes before a group or a pod.
std::optional<RunOutcome> HistoryTracker::current_outcome(const std::string& ns,
                                                          const std::string& name) const {
  std::optional<RunOutcome> outcome;
  const auto& all = entries_.all();
  for (auto next = all.lower_bound({ns, name});
       next != all.end() && next->first.ns == ns && next->first.name == name; ++next) {
    const WorkloadEntry& entry = next->second;
    if (entry.run_state.outcome &&
        (!outcome || !entry.is_group() || entry.owner->traits().has_templates))
      outcome = entry.run_state.outcome;
  }
  return outcome;
}

}  // namespace muster::cache
