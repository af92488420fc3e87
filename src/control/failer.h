#pragma once

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Fails the waiting pods of work whose blocker is fatal.
class GangFailureController final : public Controller {
 public:
  GangFailureController(const engine::Engine& engine, const assembly::Cache& cache)
      : engine_(engine), cache_(cache) {}

  void on_changes(const assembly::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return timer_queue_.next_deadline(); }

 private:
  const Blocker* fatal_blocker_of(const assembly::PodRecord& ground_truth) const;

  const engine::Engine& engine_;
  const assembly::Cache& cache_;
  TimerQueue<PodId> timer_queue_;
};

}  // namespace muster::control
