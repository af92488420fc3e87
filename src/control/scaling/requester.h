#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "control/scaling/group_watch.h"
#include "control/step.h"

namespace muster::control::scaling {

// Asks another autoscaler, by a ProvisioningRequest, for the nodes of each gang that has quota and
// no room. It is also the controller of Kueue's admission checks of that kind.
class Requester final : public Step {
 public:
  explicit Requester(const Context& context) : context_(context) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  // One workload's requests.
  struct Case {
    WorkloadId id = WorkloadId::None;
    Time wanted = {};  // when last
    Time write_at = {};
    int announced = 0;           // the last attempt whose end was
    std::string complaint = {};  // why no request can be made
  };

  void look(Time now);
  void report_checks(Time now);
  std::optional<dialects::ProvisioningConfig> config_for(const assembly::Assembly& assembly,
                                                         const engine::Want& want) const;
  // Returns whether it has a request that is granted.
  bool pursue(Case& known, const engine::Want& want, const dialects::ProvisioningConfig& config,
              Time now);
  void ask(const engine::Want& want, const dialects::ProvisioningConfig& config, int attempt,
           int failures);
  void complain(const assembly::Assembly& assembly, const std::string& cause);
  void tidy(Time now);
  bool may_write(Time& write_at, Time now);
  void look_soon(Time now);

  Context context_;
  std::map<std::string, Case> cases_;  // by stem
  std::deque<Write> writes_;
  uint64_t revision_ = 0;
  bool has_shopped_ = false;
  Time checks_write_at_ = {};
  Time looked_ = {};
  Time look_at_ = kAtOnce;
};

}  // namespace muster::control::scaling
