#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "dialects/muster/history.h"
#include "engine/engine.h"
#include "scheduler/cache/dependency_graph.h"

namespace muster::cache {

// What became of each namespace's latest work, and how long it ran.
class HistoryStore {
 public:
  // In each namespace; even with the longest names, they fit in a ConfigMap. The outcomes that a
  // workload waits for are the last to go, and otherwise the youngest.
  static constexpr size_t kMaxOutcomes = 2000;
  static constexpr size_t kMaxRuntimeKeys = 200;
  static constexpr size_t kMaxRunTimes = 5;

  HistoryStore(engine::Engine& engine, const DependencyGraph& dependency_graph)
      : engine_(engine), dependency_graph_(dependency_graph) {}

  // What was saved counts where it is newer than what is known here.
  void merge(const dialects::HistoryObject& saved);
  void forget(const std::string& ns);

  void record_outcome(const WorkloadKey& workload, const dialects::HistoryObject::Entry& outcome);
  void record_run_time(const std::string& ns, const std::string& runtime_key, Duration time,
                       Time now);

  std::optional<dialects::RunOutcome> outcome_of(const std::string& ns,
                                                 const std::string& name) const;
  // Null when there is none.
  const dialects::HistoryObject* find(const std::string& ns) const;
  // The namespaces that have something new to save.
  std::set<std::string> take_unsaved() { return std::exchange(unsaved_, {}); }

 private:
  dialects::HistoryObject& history_for(const std::string& ns);
  void sync_run_times(const dialects::HistoryObject& history, const std::string& runtime_key);
  void trim(dialects::HistoryObject& history);

  engine::Engine& engine_;
  const DependencyGraph& dependency_graph_;
  std::map<std::string, dialects::HistoryObject> histories_;
  std::set<std::string> unsaved_;
};

}  // namespace muster::cache
