#pragma once

#include "control/announcer.h"
#include "control/step.h"

namespace muster::control {

// Asks the API server what it would make of a pod of each template. Nothing is stored by that.
class PodDryRunController final : public Controller {
 public:
  PodDryRunController(assembly::Cache& cache, EventRecorder& event_recorder)
      : cache_(cache), event_recorder_(event_recorder) {}

  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return cache_.dry_run_cache().next_deadline(); }

 private:
  assembly::Cache& cache_;
  EventRecorder& event_recorder_;
};

}  // namespace muster::control
