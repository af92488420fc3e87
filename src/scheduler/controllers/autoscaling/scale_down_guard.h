#pragma once

#include <vector>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::autoscaling {

// Reserved nodes look idle to another autoscaler, so they are marked as not to be removed.
class ScaleDownGuard final : public Controller {
 public:
  explicit ScaleDownGuard(const AutoscalingContext& context) : context_(context) {}

  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  AutoscalingContext context_;
  std::vector<dialects::SetScaleDownDisabled> writes_;
  Time looked_ = {};
  Time look_at_ = kNever;
};

}  // namespace muster::controllers::autoscaling
