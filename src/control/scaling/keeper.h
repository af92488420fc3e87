#pragma once

#include <vector>

#include "control/scaling/group_watch.h"
#include "control/step.h"

namespace muster::control::scaling {

// Reserved nodes look idle to another autoscaler, so they are marked as not to be removed.
class Keeper final : public Step {
 public:
  explicit Keeper(const Context& context) : context_(context) {}

  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  Time wake() const override { return writes_.empty() ? look_at_ : kAtOnce; }

 private:
  Context context_;
  std::vector<KeepNode> writes_;
  Time looked_ = {};
  Time look_at_ = kNever;
};

}  // namespace muster::control::scaling
