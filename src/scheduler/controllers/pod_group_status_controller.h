#pragma once

#include <map>
#include <optional>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Writes the status of each PodGroup and CompositePodGroup that has pods of Muster's: conditions
// for Kubernetes' own kinds, and a phase with counts for the coscheduling plugin's.
class PodGroupStatusController final : public Controller {
 public:
  PodGroupStatusController(const engine::Engine& engine, const cache::CacheView& cache)
      : engine_(engine), cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  std::optional<Write> sync(WorkloadId id, Time now);

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  WorkQueue<WorkloadId> queue_;
  // Why each group was evicted, kept until its status says so. The engine forgets the eviction when
  // the pods have gone, which may be earlier.
  std::map<WorkloadId, std::string> disruptions_;
};

}  // namespace muster::controllers
