#pragma once

#include "control/step.h"

namespace muster::control {

// Asks the API server what it would make of a pod of each template. Nothing is stored by that.
class DryRunner final : public Step {
 public:
  explicit DryRunner(assembly::Assembler& cache) : cache_(cache) {}

  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return cache_.dry_runs().wake(); }

 private:
  assembly::Assembler& cache_;
};

}  // namespace muster::control
