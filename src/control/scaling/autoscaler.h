#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/scaling/group_watch.h"
#include "control/scaling/shrinker.h"
#include "control/step.h"

namespace muster::control::scaling {

// Tells the engine what the node groups have to offer, and buys what it asks for. It stores
// nothing: after a restart, the groups' targets say what is still to come.
class Autoscaler final : public Step {
 public:
  explicit Autoscaler(const Context& context) : context_(context) {}

  // It does nothing until this many have been heard from, so as not to buy what one has under way.
  void await_providers(size_t count) { providers_ = count; }
  // All the groups of one provider; nothing if it cannot be read.
  void report(size_t provider, std::optional<std::vector<dialects::NodeGroupObject>> groups);

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override {
    return std::min(is_paused() ? kNever : resize_due_, shrinker_.wake());
  }
  // When the engine must hear of it again; and the same for what may go on for ever.
  Time next_turn() const { return is_stale_ && is_informed() ? kAtOnce : wake_; }
  Time idle_wake() const { return std::min(idle_wake_, shrinker_.idle_wake()); }

  const Groups& groups() const { return groups_; }

 private:
  bool is_paused() const { return context_.engine.brake().pauses().scaling; }
  bool is_informed() const { return heard_.size() >= providers_ && !heard_.empty(); }
  void review(Time now);
  void plan_wakes(Time now);
  void announce(const engine::Purchase& purchase, const GroupWatch& group);

  Context context_;
  Groups groups_;
  Shrinker shrinker_{context_, groups_};
  size_t providers_ = 1;
  std::set<size_t> heard_;
  std::vector<Groups::key_type> supplied_;  // in the order that the engine knows
  uint64_t fleet_revision_ = 0;
  bool is_stale_ = false;
  Time resize_due_ = kNever;
  Time wake_ = kNever;
  Time idle_wake_ = kNever;
};

}  // namespace muster::control::scaling
