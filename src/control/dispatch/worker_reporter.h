#pragma once

#include <deque>

#include "control/dispatch/journey.h"
#include "control/step.h"

namespace muster::control::dispatch {

// Keeps the condition Active of each MultiKueueCluster, and of each check that dispatches.
class WorkerReporter final : public Step {
 public:
  explicit WorkerReporter(const Surroundings& surroundings) : surroundings_(surroundings) {}

  std::optional<Write> next(Time now) override;
  Time wake() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  // Both are nothing while it is too early to say.
  std::optional<dialects::Condition> activity_of(const dialects::WorkerObject& worker, Time now);
  std::optional<dialects::Condition> activity_of(const std::string& list_name, Time now);
  void report(SetConditions change, const std::optional<dialects::Condition>& active);

  Surroundings surroundings_;
  std::deque<Write> writes_;
  Time look_at_ = kAtOnce;
};

}  // namespace muster::control::dispatch
