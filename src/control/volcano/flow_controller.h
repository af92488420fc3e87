#pragma once

#include <deque>
#include <map>

#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::volcano {

// Creates all the Jobs of a JobFlow at once, each with its dependencies, and sums up their phases.
class FlowController final : public Step {
 public:
  FlowController(const assembly::Assembler& cache, const Settings& settings)
      : cache_(cache), settings_(settings) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return writes_.empty() ? agenda_.wake() : kAtOnce; }

 private:
  using Flow = dialects::volcano::JobFlow;

  struct Ward {
    std::string uid = {};
    std::map<std::string, std::string> ended = {};  // Jobs, with their phases
    std::map<std::string, Time> asked = {};         // when each Job was last created or deleted
    std::string status = {};                        // as last written
  };

  bool is_ours(const Flow& flow) const;
  void sync(const Flow& flow, Time now);
  // Its Job's phase, or what is wrong.
  std::string advance(const Flow& flow, const Flow::Step& step, Ward& ward, Time now);
  const dialects::Framework* job_named(const Flow& flow, const std::string& name) const;
  bool may_ask(const Flow& flow, const std::string& what, Ward& ward, Time now);

  const assembly::Assembler& cache_;
  const Settings& settings_;
  std::map<std::string, Ward> wards_;
  Agenda<std::string> agenda_;
  std::deque<Manage> writes_;
};

}  // namespace muster::control::volcano
