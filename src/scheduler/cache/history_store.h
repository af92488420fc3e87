#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "dialects/muster/history.h"
#include "engine/engine.h"
#include "scheduler/cache/dependency_graph.h"

namespace muster::cache {

// The outcomes and run times of each namespace's latest workloads. They outlive the workloads'
// objects, and a controller saves them in one ConfigMap for each namespace.
class HistoryStore {
 public:
  // Limits for each namespace, at which a history fits in a ConfigMap even with the longest names.
  // The oldest outcomes are dropped first, and those that a workload waits for are dropped last.
  static constexpr size_t kMaxOutcomes = 2000;
  static constexpr size_t kMaxRuntimeKeys = 200;
  static constexpr size_t kMaxRunTimes = 5;

  HistoryStore(engine::Engine& engine, const DependencyGraph& dependency_graph)
      : engine_(engine), dependency_graph_(dependency_graph) {}

  // Merges a saved history. Of two entries with one name, the newer is kept.
  void merge(const dialects::HistoryObject& saved);
  void forget(const std::string& ns);

  void record_outcome(const WorkloadKey& workload, const dialects::HistoryObject::Entry& outcome);
  void record_run_time(const std::string& ns, const std::string& runtime_key, Duration time,
                       Time now);

  std::optional<dialects::RunOutcome> outcome_of(const std::string& ns,
                                                 const std::string& name) const;
  // Null if the namespace has no history.
  const dialects::HistoryObject* find(const std::string& ns) const;
  // The namespaces whose history has changed since the last call.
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
