#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "scheduler/controllers/autoscaling/autoscaling_context.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers::autoscaling {

// Disables scale-down for the nodes that a reservation counts on, since they look idle to an
// external autoscaler, and enables it again afterwards.
class ScaleDownGuard final : public Controller {
 public:
  explicit ScaleDownGuard(const AutoscalingContext& context) : context_(context) {}

  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? sync_timer_.next_deadline() : kAtOnce;
  }

 private:
  // A reservation may move in every cycle, whereas an autoscaler waits for minutes.
  static constexpr Duration kMinSyncInterval = std::chrono::seconds(10);

  void sync();

  AutoscalingContext context_;
  SyncTimer sync_timer_{kMinSyncInterval};
  std::deque<dialects::SetScaleDownDisabled> writes_;
};

}  // namespace muster::controllers::autoscaling
