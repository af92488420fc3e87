#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/autoscaling/scale_down_controller.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::autoscaling {

// Tells the engine which nodes the node groups can add, and carries out its scale-up plan. It
// stores nothing: after a restart, the groups' target sizes show which nodes are still to come.
class Autoscaler final : public Controller {
 public:
  explicit Autoscaler(const AutoscalingContext& context) : context_(context) {}

  // Sets how many providers must report before the first sync, so that nodes that are already on
  // their way are not requested again.
  void await_providers(size_t count) { providers_ = count; }
  // Replaces all the groups of one provider. No value means that the provider cannot be read.
  void set_groups(size_t provider, std::optional<std::vector<dialects::NodeGroupObject>> groups);

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return std::min(is_paused() ? kNever : resize_due_, scale_down_.next_deadline());
  }
  // When the engine needs another cycle for the groups' sake. The idle deadline covers what may
  // recur for ever, such as the backoff of a group that keeps failing.
  Time next_cycle() const { return is_stale_ && has_synced() ? kAtOnce : sync_due_; }
  Time next_idle_deadline() const {
    return std::min(idle_deadline_, scale_down_.next_idle_deadline());
  }

  const NodeGroupStates& groups() const { return groups_; }

 private:
  bool is_paused() const { return context_.engine.brake().pauses().scaling; }
  bool has_synced() const {
    return synced_providers_.size() >= providers_ && !synced_providers_.empty();
  }
  void mark_changed_groups();
  void sync(Time now);
  void update_deadlines(Time now);
  void record_scale_up_event(const engine::ScaleUp& scale_up, const NodeGroupState& group);

  AutoscalingContext context_;
  NodeGroupStates groups_;
  ScaleDownController scale_down_{context_, groups_};
  size_t providers_ = 1;
  std::set<size_t> synced_providers_;
  std::vector<NodeGroupStates::key_type> engine_order_;  // indexed as the engine's node groups
  uint64_t objects_revision_ = 0;
  bool is_stale_ = false;
  Time resize_due_ = kNever;
  Time sync_due_ = kNever;
  Time idle_deadline_ = kNever;
};

}  // namespace muster::controllers::autoscaling
