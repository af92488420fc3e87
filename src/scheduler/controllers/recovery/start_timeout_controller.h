#pragma once

#include <set>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::recovery {

// Evicts a gang that is bound, if the containers of one of its pods do not start in time.
class StartTimeoutController final : public Controller {
 public:
  StartTimeoutController(engine::Engine& engine, const cache::CacheView& cache,
                         const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  // Never returns a write: it asks the engine for the eviction, and the Evictor carries that out.
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  Time deadline_of(const cache::PodRecord* record) const;

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  WorkQueue<PodId> queue_;
  std::set<PodId> deferred_;  // until the brake changes
};

}  // namespace muster::controllers::recovery
