#include "scheduler/cache/history_store.h"

#include <algorithm>

namespace muster::cache {
namespace {

using dialects::HistoryObject;
using dialects::RunOutcome;

// The keys of the lowest-ranked entries beyond `limit`. Returns none until the entries exceed the
// limit by a quarter, so that the sort is rare.
template <typename Entries, typename Rank>
std::vector<std::string> lowest_beyond(size_t limit, const Entries& entries, const Rank& rank_of) {
  if (entries.size() <= limit + limit / 4) return {};
  std::vector<std::pair<decltype(rank_of(*entries.begin())), const std::string*>> ranked;
  ranked.reserve(entries.size());
  for (const auto& entry : entries) ranked.emplace_back(rank_of(entry), &entry.first);
  std::ranges::stable_sort(ranked, {}, [](const auto& one) { return one.first; });
  std::vector<std::string> keys;
  for (const auto& [rank, key] : std::span(ranked).first(ranked.size() - limit))
    keys.push_back(*key);
  return keys;
}

}  // namespace

HistoryObject& HistoryStore::history_for(const std::string& ns) {
  const auto [entry, added] = histories_.try_emplace(ns);
  if (added) entry->second.metadata = {ns, std::string(dialects::kHistoryName)};
  return entry->second;
}

void HistoryStore::merge(const HistoryObject& saved) {
  HistoryObject& history = history_for(saved.metadata.ns);
  history.is_newer = saved.is_newer;
  for (const auto& [name, outcome] : saved.outcomes) {
    HistoryObject::Entry& known = history.outcomes.try_emplace(name, outcome).first->second;
    if (outcome.created > known.created) known = outcome;
  }
  for (const auto& [runtime_key, times] : saved.run_times) {
    const auto [known, added] = history.run_times.try_emplace(runtime_key, times);
    if (!added && times.updated <= known->second.updated) continue;
    known->second = times;
    sync_run_times(history, runtime_key);
  }
  trim(history);
}

void HistoryStore::forget(const std::string& ns) {
  const auto entry = histories_.extract(ns);
  if (!entry) return;
  const std::string prefix = ns + '/';
  for (const auto& [runtime_key, times] : entry.mapped().run_times) {
    engine_.set_run_times(prefix + runtime_key, {});
  }
}

// An unfinished run is recorded only if a workload waits for its start, or if it must replace the
// outcome of an earlier run of the same name.
void HistoryStore::record_outcome(const WorkloadKey& workload,
                                  const HistoryObject::Entry& outcome) {
  const bool has_ended =
      outcome.outcome == RunOutcome::Succeeded || outcome.outcome == RunOutcome::Failed;
  const bool is_awaited = outcome.outcome == RunOutcome::Started &&
                          dependency_graph_.is_awaited(workload.namespaced_name());
  if (!has_ended && !is_awaited && !outcome_of(workload.ns, workload.name)) return;
  HistoryObject& history = history_for(workload.ns);
  if (std::exchange(history.outcomes[workload.name], outcome) == outcome) return;
  unsaved_.insert(workload.ns);
  trim(history);
}

void HistoryStore::record_run_time(const std::string& ns, const std::string& runtime_key,
                                   Duration time, Time now) {
  HistoryObject& history = history_for(ns);
  HistoryObject::RunTimes& times = history.run_times[runtime_key];
  times.updated = now;
  times.latest.push_back(time);
  if (times.latest.size() > kMaxRunTimes) times.latest.erase(times.latest.begin());
  sync_run_times(history, runtime_key);
  unsaved_.insert(ns);
  trim(history);
}

void HistoryStore::sync_run_times(const HistoryObject& history, const std::string& runtime_key) {
  engine_.set_run_times(history.metadata.ns + '/' + runtime_key,
                        history.run_times.at(runtime_key).latest);
}

void HistoryStore::trim(HistoryObject& history) {
  const std::string prefix = history.metadata.ns + '/';
  const auto keep_priority = [&](const auto& entry) {
    return std::pair(dependency_graph_.is_awaited(prefix + entry.first), entry.second.created);
  };
  for (const std::string& name : lowest_beyond(kMaxOutcomes, history.outcomes, keep_priority)) {
    history.outcomes.erase(name);
  }
  const auto updated = [](const auto& entry) { return entry.second.updated; };
  for (const std::string& runtime_key :
       lowest_beyond(kMaxRuntimeKeys, history.run_times, updated)) {
    history.run_times.erase(runtime_key);
    engine_.set_run_times(prefix + runtime_key, {});
  }
}

std::optional<RunOutcome> HistoryStore::outcome_of(const std::string& ns,
                                                   const std::string& name) const {
  const HistoryObject* known = find(ns);
  if (!known || !known->outcomes.contains(name)) return std::nullopt;
  return known->outcomes.at(name).outcome;
}

const HistoryObject* HistoryStore::find(const std::string& ns) const {
  const auto entry = histories_.find(ns);
  return entry == histories_.end() ? nullptr : &entry->second;
}

}  // namespace muster::cache
