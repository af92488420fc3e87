#pragma once

#include <chrono>
#include <deque>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/multikueue/dispatch_lifecycle.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers::multikueue {

// Maintains the Active condition of each MultiKueueCluster and each MultiKueue AdmissionCheck.
class WorkerStatusController final : public Controller {
 public:
  explicit WorkerStatusController(const DispatchContext& context) : context_(context) {}

  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? sync_timer_.next_deadline() : kAtOnce;
  }

 private:
  // Both overloads return nothing while a first connection is still being made.
  std::optional<dialects::Condition> active_condition(const dialects::MultiKueueCluster& worker,
                                                      Time now);
  std::optional<dialects::Condition> active_condition(const std::string& config_name, Time now);
  void report(dialects::SetConditions change, const std::optional<dialects::Condition>& active);

  DispatchContext context_;
  std::deque<Write> writes_;
  SyncTimer sync_timer_{std::chrono::seconds(1), kAtOnce};
};

}  // namespace muster::controllers::multikueue
