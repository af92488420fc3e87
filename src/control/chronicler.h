#pragma once

#include <map>
#include <string>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control {

// Saves each namespace's history when it has changed: the less often, the longer it is.
class Chronicler final : public Step {
 public:
  explicit Chronicler(const assembly::Assembler& cache) : cache_(cache) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return agenda_.wake(); }

 private:
  // A namespace is here from a write until the pause after it has passed with nothing new.
  struct Pace {
    bool unsaved = false;
    Duration pause = {};
  };

  const assembly::Assembler& cache_;
  Agenda<std::string> agenda_;
  std::map<std::string, Pace> paces_;
};

}  // namespace muster::control
