#pragma once

#include <map>
#include <set>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "dialects/core/node.h"
#include "model/timer_queue.h"

namespace muster::cache {

// The health that nodes report, and since when. Times come from the Node objects where they state
// them, so that a restart of the scheduler does not reset any timeout.
class NodeHealth {
 public:
  // A reason to move work off a node before the node fails or is taken away.
  struct Notice {
    std::string cause;
    bool is_urgent = true;
  };

  // Records the node's conditions, and taints the node if it has a fault. Returns whether its
  // readiness has changed.
  bool set(dialects::NodeObject& object);
  void forget(const std::string& node);
  // Adds the set-aside taint and the repair time to the node, and records whether it has draining
  // devices.
  void decorate_node(Node& node);
  // Dates the changes that carry no usable time, and expires set-aside periods. Returns the nodes
  // that must be decorated again.
  std::set<std::string> recompute(Time now);
  Time next_deadline() const { return set_aside_.next_deadline(); }

  // kNever for a node that is ready or does not exist.
  Time not_ready_since(const std::string& node) const;
  // Whether the node is not ready, has a notice, or is degraded.
  bool is_failing(const std::string& node) const {
    return not_ready_.contains(node) || notices_.contains(node) || degraded_.contains(node);
  }
  bool has_unready_nodes() const { return !not_ready_.empty(); }
  // Whether so many nodes are not ready that the control plane is the likelier cause.
  bool is_outage() const;

  const std::map<std::string, Notice>& notices() const { return notices_; }
  // The nodes that offer fewer accelerators than they have.
  const std::set<std::string>& degraded() const { return degraded_; }
  const std::set<std::string>& draining() const { return draining_; }

  bool is_set_aside(const std::string& node) const { return set_aside_.due(node) != kNever; }
  int64_t nodes_set_aside() const { return set_aside_.size(); }
  int64_t nodes() const { return std::ssize(nodes_); }
  // The nodes whose set-aside annotation has expired and should be removed.
  const std::set<std::string>& set_aside_expired() const { return set_aside_expired_; }

 private:
  struct NodeState {
    Amount accelerators = 0;  // the most that the node has had
    Time repaired = {};
    bool was_healthy = false;
    bool is_unhealthy = false;
  };

  bool sync_readiness(const dialects::NodeObject& object);
  void sync_repair_time(const dialects::NodeObject& object, NodeState& state);
  void sync_notice(const dialects::NodeObject& object);

  absl::flat_hash_map<std::string, NodeState> nodes_;
  absl::flat_hash_map<std::string, Time> not_ready_;
  std::set<std::string> undated_;  // nodes whose times above may lie in the future
  std::map<std::string, Notice> notices_;
  std::set<std::string> degraded_;
  std::set<std::string> draining_;
  TimerQueue<std::string> set_aside_;
  std::set<std::string> set_aside_expired_;
};

}  // namespace muster::cache
