#pragma once

#include <optional>
#include <string>

#include "dialects/muster/history.h"
#include "engine/engine.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/dependency_graph.h"
#include "scheduler/cache/history_store.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Tracks how far each workload's run has come. Records outcomes and run times in the HistoryStore,
// and holds back the workloads that depend on others.
class HistoryTracker {
 public:
  HistoryTracker(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries)
      : engine_(engine), settings_(settings), entries_(entries), store_(engine, dependencies_) {}

  // Takes a namespace's saved history.
  void set(const dialects::HistoryObject& history, bool exists);

  // Updates the entry's RunState. If its outcome has changed, marks its dependants dirty.
  void sync_run_state(WorkloadEntry& entry, Time now);
  // Blocks the workload while a dependency is unmet. Call this after setting `workload.timing`.
  void apply_dependencies(const WorkloadEntry& entry, Workload& workload) const;
  // Fills in `histories`.
  void take_changes(CacheChanges& changes) { changes.histories = store_.take_unsaved(); }

  const HistoryStore& store() const { return store_; }

 private:
  void record_outcome(const WorkloadEntry& entry, dialects::RunOutcome outcome, Time now);
  // The outcome so far of the cached workload of this name, whatever its kind.
  std::optional<dialects::RunOutcome> current_outcome(const std::string& ns,
                                                      const std::string& name) const;

  const engine::Engine& engine_;
  const Settings& settings_;
  WorkloadEntryStore& entries_;
  DependencyGraph dependencies_;
  HistoryStore store_;
};

}  // namespace muster::cache
