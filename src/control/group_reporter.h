#pragma once

#include <map>
#include <string>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Writes the status of each PodGroup and CompositePodGroup that has pods of Muster's.
class GroupReporter final : public Step {
 public:
  GroupReporter(const engine::Engine& engine, const assembly::Assembler& cache)
      : engine_(engine), cache_(cache) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  std::optional<Write> review(const assembly::Assembly& assembly, Time now);

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  Agenda<WorkloadId> agenda_;
  // Why each was preempted, until its status says so: its pods may be gone by then.
  std::map<WorkloadId, std::string> disruptions_;
};

}  // namespace muster::control
