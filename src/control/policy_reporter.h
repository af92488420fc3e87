#pragma once

#include <map>
#include <string>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Writes what telemetry policies have found: the labels of nodes, and their own status.
class PolicyReporter final : public Step {
 public:
  PolicyReporter(const engine::Engine& engine, const assembly::Assembler& cache, bool writes_status)
      : engine_(engine), cache_(cache), writes_status_(writes_status) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return std::min(nodes_.wake(), policies_.wake()); }

 private:
  std::optional<LabelNode> relabel(const std::string& name) const;
  std::optional<Manage> restate(const std::string& key) const;

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  bool writes_status_;
  // An object that was written to stays here for a pause, so a write that fails is made again.
  Agenda<std::string> nodes_;
  Agenda<std::string> policies_;
};

}  // namespace muster::control
