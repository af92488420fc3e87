#pragma once

#include <map>
#include <string>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers {

// Writes the status of each PodGroup and CompositePodGroup that has pods of Muster's.
class PodGroupStatusController final : public Controller {
 public:
  PodGroupStatusController(const engine::Engine& engine, const cache::Cache& cache)
      : engine_(engine), cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return timer_queue_.next_deadline(); }

 private:
  std::optional<Write> review(const cache::WorkloadEntry& entry, Time now);

  const engine::Engine& engine_;
  const cache::Cache& cache_;
  TimerQueue<WorkloadId> timer_queue_;
  // Why each was preempted, until its status says so: its pods may be gone by then.
  std::map<WorkloadId, std::string> disruptions_;
};

}  // namespace muster::controllers
