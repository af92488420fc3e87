#pragma once

#include "control/announcer.h"
#include "control/step.h"

namespace muster::control {

// Asks the API server what it would make of a pod of each template. Nothing is stored by that.
class DryRunner final : public Step {
 public:
  DryRunner(assembly::Assembler& cache, Announcer& announcer)
      : cache_(cache), announcer_(announcer) {}

  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return cache_.dry_runs().wake(); }

 private:
  assembly::Assembler& cache_;
  Announcer& announcer_;
};

}  // namespace muster::control
