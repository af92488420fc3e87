#pragma once

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Fails the pending pods of a workload whose blocker is fatal, such as a YuniKorn application with
// an invalid gang.
class GangFailureController final : public Controller {
 public:
  GangFailureController(const engine::Engine& engine, const cache::CacheView& cache)
      : engine_(engine), cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  const Blocker* fatal_blocker_of(const cache::PodRecord& record) const;

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  WorkQueue<PodId> queue_;
};

}  // namespace muster::controllers
