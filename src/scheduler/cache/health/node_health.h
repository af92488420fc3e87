#pragma once

#include <map>
#include <set>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "dialects/core/node.h"
#include "model/timer_queue.h"

namespace muster::cache {

// What nodes say of their own state, and since when. The times are the objects' own where they
// state them, so that no timeout starts anew with a restart.
class NodeHealth {
 public:
  // Why work should leave a node before it is made to.
  struct Notice {
    std::string cause;
    bool is_urgent = true;
  };

  // Returns whether it has begun or ceased to be ready.
  bool set(dialects::NodeObject& object);
  void forget(const std::string& node);
  // Takes note of its draining cards, and marks it if it is set aside or was repaired.
  void decorate_node(Node& node);
  // Gives the latest changes their time. Returns the nodes that must be furnished again.
  std::set<std::string> recompute(Time now);
  Time next_deadline() const { return set_aside_.next_deadline(); }

  // kNever for one that is ready, or does not exist.
  Time not_ready_since(const std::string& node) const;
  // Whether it is not ready, or work should leave it.
  bool is_failing(const std::string& node) const {
    return not_ready_.contains(node) || notices_.contains(node) || degraded_.contains(node);
  }
  bool has_unready_nodes() const { return !not_ready_.empty(); }
  // So many are not ready that the control plane is likelier to be at fault than they are.
  bool is_outage() const;

  const std::map<std::string, Notice>& notices() const { return notices_; }
  // Those that offer fewer accelerators than they have.
  const std::set<std::string>& degraded() const { return degraded_; }
  const std::set<std::string>& draining() const { return draining_; }

  bool is_set_aside(const std::string& node) const { return set_aside_.due(node) != kNever; }
  int64_t nodes_set_aside() const { return set_aside_.size(); }
  int64_t nodes() const { return std::ssize(nodes_); }
  // Those whose annotation has run out.
  const std::set<std::string>& set_aside_expired() const { return set_aside_expired_; }

 private:
  struct NodeState {
    Amount accelerators = 0;  // the most that it has had
    Time repaired = {};
    bool was_healthy = false;
    bool is_unhealthy = false;
  };

  bool sync_readiness(const dialects::NodeObject& object);
  void sync_repair_time(const dialects::NodeObject& object, NodeState& state);
  void sync_notice(const dialects::NodeObject& object);

  absl::flat_hash_map<std::string, NodeState> nodes_;
  absl::flat_hash_map<std::string, Time> not_ready_;
  std::set<std::string> undated_;  // whose times above may lie in the future
  std::map<std::string, Notice> notices_;
  std::set<std::string> degraded_;
  std::set<std::string> draining_;
  TimerQueue<std::string> set_aside_;
  std::set<std::string> set_aside_expired_;
};

}  // namespace muster::cache
