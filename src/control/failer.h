#pragma once

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Fails the waiting pods of work whose blocker is fatal.
class Failer final : public Step {
 public:
  Failer(const engine::Engine& engine, const assembly::Assembler& cache)
      : engine_(engine), cache_(cache) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  const Blocker* doom_of(const assembly::PodRecord& record) const;

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  Agenda<PodId> agenda_;
};

}  // namespace muster::control
