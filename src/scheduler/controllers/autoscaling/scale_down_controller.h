#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/controllers/autoscaling/node_group_state.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers::autoscaling {

// By the provider's index and the group's key.
using NodeGroupStates = std::map<std::pair<size_t, std::string>, NodeGroupState>;

// Removes the nodes that have been unneeded for long enough, all in parallel.
//
// A node is tainted first. Once any bind that was in flight must have landed, its pods are evicted,
// and the group is resized only when the node is empty. A node that gains a pod meanwhile is kept.
class ScaleDownController {
 public:
  ScaleDownController(const AutoscalingContext& context, NodeGroupStates& groups);

  // Call this when the groups or the brake have changed.
  void mark_dirty(Time now);
  void on_decisions(Time now);

  std::optional<Write> next_write(Time now);
  Time next_deadline() const {
    return writes_.empty() ? std::min(plan_timer_.next_deadline(), drain_timer_.next_deadline())
                           : kAtOnce;
  }
  // The next checkpoint of a workload, after which a drain loses less and `mark_dirty` should be
  // called. Checkpoints may recur for ever.
  Time next_idle_deadline() const { return next_checkpoint_; }

 private:
  struct Drain {
    std::vector<PodId> pods = {};
    Time deadline = {};
    Time tainted_at = kNever;  // when the taint was first seen
    bool is_cancelled = false;
  };

  engine::ScaleDownCandidates candidates_of(const NodeGroupState& group) const;
  // Finds the unneeded nodes, and starts to drain those that have been unneeded for long enough.
  void plan(Time now);
  void drain_all(Time now);
  // Takes the next step of a drain. Returns whether the node is ready to be removed.
  bool advance(const cache::ScalingObjects::NodeEntry& node, Drain& drain, Time now);
  void send(const std::string& node, std::vector<Write> writes, Time now);
  void remove_nodes(NodeGroupState& group, std::vector<const NodeGroupState::Member*> empty,
                    Time now);

  const AutoscalingContext& context_;
  NodeGroupStates& groups_;
  std::map<std::string, Time> unneeded_since_;
  std::map<std::string, Drain> drains_;
  std::deque<Write> writes_;
  uint64_t ledger_changes_ = 0;
  SyncTimer plan_timer_;
  SyncTimer drain_timer_;
  Expectations<std::string> expectations_;  // by node
  Time next_checkpoint_ = kNever;
};

}  // namespace muster::controllers::autoscaling
