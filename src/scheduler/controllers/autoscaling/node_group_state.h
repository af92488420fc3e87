#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/cache/cache.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::autoscaling {

// What the steps that scale have in common.
struct AutoscalingContext {
  engine::Engine& engine;
  const cache::Cache& cache;
  const AutoscalingSettings& settings;
  EventRecorder& event_recorder;
};

// One node group: what its provider last said, what was asked of it since, and how that went.
class NodeGroupState {
 public:
  struct Member {
    std::string node;
    dialects::Instance instance;
  };

  NodeGroupState(const AutoscalingContext& context, size_t provider)
      : context_(context), provider_(provider) {}

  void set(dialects::NodeGroupObject object);
  void set_reachable(bool is_reachable) { is_reachable_ = is_reachable; }
  // Matches its machines with nodes, and notices those that have failed or are overdue.
  void sync(Time now);
  // Nothing while it is not known what its nodes offer.
  std::optional<NodeGroup> to_node_group(Time now) const;
  void request_nodes(int nodes, Time now);

  // The change of size that is due: to give up machines that did not come, or else to buy.
  std::optional<ResizeNodeGroup> next_resize(Time now);
  // Nothing if it cannot be asked now.
  std::optional<ResizeNodeGroup> remove_instances(std::vector<dialects::Instance> leaving,
                                                  Time now);
  void on_outcome(const ResizeNodeGroup& resize, const Outcome& outcome, Time now);

  Time resize_due(Time now) const;
  // When to review it, even if nothing happens.
  Time next_deadline(Time now) const;
  // As that, for a group that keeps failing.
  Time next_idle_deadline(Time now) const { return backoff_until_ > now ? backoff_until_ : kNever; }
  // When it last began to back off.
  Time failed_at() const { return failed_at_; }

  const dialects::NodeGroupObject& object() const { return object_; }
  const std::vector<Member>& node_entries() const { return node_entries_; }
  // How many of those may go.
  int max_decrease() const;
  void record_event(bool warning, std::string reason, std::string note) const;

 private:
  bool is_usable() const { return is_reachable_ && object_.error.empty(); }
  bool is_idle() const { return is_usable() && !is_sending_ && !unknown_increase_; }
  bool may_send(Time now) const { return is_idle() && retry_at_ <= now; }
  bool is_ready(const Node& node) const;
  void classify_instances(Time now);
  void sync_requests(Time now);
  void learn_template_node();
  void withdraw_requests(int nodes);
  void back_off(const std::string& cause, Time now);
  int overdue(Time now) const;
  int to_cancel(Time now) const;
  ResizeNodeGroup resize_to(int target, std::vector<dialects::Instance> leaving);
  Duration boot_time() const;
  Duration provision_time() const;

  // An increase whose outcome is unknown. Its nodes count as coming until the provider shows it.
  struct UnknownIncrease {
    int target;
    int nodes;
    Time until;
  };

  const AutoscalingContext& context_;
  size_t provider_;
  dialects::NodeGroupObject object_;
  bool is_reachable_ = true;

  std::vector<Member> node_entries_;
  std::vector<dialects::Instance> upcoming_;
  std::vector<dialects::Instance> failed_;
  std::set<std::string> were_ready_;  // by id
  Node template_node_;                // as real nodes have shown it
  cache::DeviceSources devices_;
  std::optional<Duration> seen_boot_time_;

  std::deque<Time> requested_at_;  // when each node that is still to come was bought
  int unconfirmed_ = 0;            // of those, the ones that the target does not count yet
  bool is_sending_ = false;
  std::optional<UnknownIncrease> unknown_increase_;
  Time retry_at_ = {};

  int misses_ = 0;  // machines that have failed or are overdue, as last counted
  int failures_ = 0;
  Time failed_at_ = {};
  Time backoff_until_ = {};
};

}  // namespace muster::controllers::autoscaling
