#pragma once

#include "control/step.h"

namespace muster::control {

// Stores what a successor must know of the brake, and confirms to the operator that a pause holds.
class Brakeman final : public Step {
 public:
  Brakeman(const engine::Engine& engine, const assembly::Assembler& cache, const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return is_behind() ? allowed_at_ : kNever; }

  // For a process that is crashing. Nothing unless a workload is being weighed.
  std::optional<Write> blame(Time now) const;

 private:
  bool is_behind() const;
  Write save(dialects::BrakeObject brake) const;

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Time allowed_at_ = kAtOnce;
};

}  // namespace muster::control
