#pragma once

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers {

// Stores the brake's state in its ConfigMap. The next leader restores the state from there, and an
// operator reads there that a pause has taken effect.
class BrakeController final : public Controller {
 public:
  BrakeController(const engine::Engine& engine, const cache::CacheView& cache,
                  const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return is_stored_state_stale() ? sync_timer_.next_deadline() : kNever;
  }

  // The write that records a crash against the workload that the engine is working on, if there is
  // one. It is for a process that is about to die.
  std::optional<Write> record_crash(Time now) const;

 private:
  bool is_stored_state_stale() const;
  Write save(dialects::BrakeObject brake) const;

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  SyncTimer sync_timer_{Duration::zero(), kAtOnce};  // not due while a write is in flight
};

}  // namespace muster::controllers
