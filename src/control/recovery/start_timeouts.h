#pragma once

#include <set>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::recovery {

// Releases a gang that has its nodes, if the containers of one of its pods do not start.
class StartTimeouts final : public Step {
 public:
  StartTimeouts(engine::Engine& engine, const assembly::Assembler& cache, const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  // It writes nothing itself, and leaves that to the engine's decision.
  std::optional<Write> next(Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  Time deadline_of(const assembly::PodRecord* record) const;

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Agenda<PodId> agenda_;
  std::set<PodId> reprieved_;  // by the brake
};

}  // namespace muster::control::recovery
