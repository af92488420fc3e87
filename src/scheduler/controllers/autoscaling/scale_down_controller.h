#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers::autoscaling {

// By provider and key.
using NodeGroupStates = std::map<std::pair<size_t, std::string>, NodeGroupState>;

// Gives back the nodes that have long been unneeded, all at once.
//
// A node is tainted first. Once any bind that was under way must have shown, its pods are evicted,
// and only when it is empty is the size lowered. A node that gains a pod meanwhile is kept.
class ScaleDownController {
 public:
  ScaleDownController(const AutoscalingContext& context, NodeGroupStates& groups)
      : context_(context), groups_(groups) {}

  // For when the groups have changed, and after each decision.
  void mark_dirty(Time now);
  void on_decisions(Time now);

  std::optional<Write> next_write(Time now);
  Time next_deadline() const { return writes_.empty() ? std::min(plan_at_, drain_at_) : kAtOnce; }
  // When to stir it, since work will have less to lose. This may go on for ever.
  Time next_idle_deadline() const { return next_checkpoint_; }

 private:
  struct Drain {
    std::vector<PodId> pods = {};
    Time deadline = {};
    Time tainted_at = kNever;  // when the taint was first seen
    Time write_at = {};
    bool is_cancelled = false;
  };

  void plan_soon(Time now);
  void plan(Time now);
  void drain_all(Time now);
  // Returns whether the node is ready to go.
  bool advance(const cache::ScalingObjects::NodeEntry& node, Drain& drain, Time now);
  void send(Drain& drain, std::vector<Write> writes, Time now);
  void remove_nodes(NodeGroupState& group, std::vector<const NodeGroupState::Member*> empty,
                    Time now);

  const AutoscalingContext& context_;
  NodeGroupStates& groups_;
  std::map<std::string, Time> unneeded_since_;
  std::map<std::string, Drain> drains_;
  std::deque<Write> writes_;
  uint64_t ledger_changes_ = 0;
  Time planned_ = {};
  Time plan_at_ = kNever;
  Time drain_at_ = kNever;
  Time next_checkpoint_ = kNever;
};

}  // namespace muster::controllers::autoscaling
