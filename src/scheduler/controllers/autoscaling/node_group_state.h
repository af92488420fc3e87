#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/controllers/autoscaling/autoscaling_context.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::autoscaling {

// One node group: what its provider last reported, the resizes sent since, and its backoff.
class NodeGroupState {
 public:
  struct Member {
    std::string node;
    dialects::Instance instance;
  };

  NodeGroupState(const AutoscalingContext& context, size_t provider)
      : context_(context), provider_(provider) {}

  void set(dialects::NodeGroupObject object);
  void set_reachable(bool is_reachable) {
    is_stale_ |= std::exchange(is_reachable_, is_reachable) != is_reachable;
  }
  // For when one of the group's nodes has changed, or something that all its nodes depend on.
  void mark_stale() { is_stale_ = true; }

  // Matches the group's instances with nodes, and backs off if any have failed or are overdue. It
  // costs nothing for a group that has all its nodes, and has not changed.
  void sync(Time now);
  // The group as the engine sees it after `sync`; nothing while its nodes' resources are unknown.
  const std::optional<NodeGroup>& node_group() const { return node_group_; }

  // Asks for more nodes. They count as upcoming at once, and `next_resize` sends the request.
  void request_nodes(int nodes, Time now);

  // The resize that is due: first to cancel instances that did not come, and otherwise to add
  // nodes.
  std::optional<dialects::ResizeNodeGroup> next_resize(Time now);
  // The resize that removes these instances, or nothing if the group cannot be resized at `now`.
  std::optional<dialects::ResizeNodeGroup> remove_instances(std::vector<dialects::Instance> leaving,
                                                            Time now);
  void on_outcome(const dialects::ResizeNodeGroup& resize, const Outcome& outcome, Time now);

  // When `next_resize` will have something to send.
  Time resize_due(Time now) const;
  // When to sync the group even if nothing changes.
  Time next_deadline(Time now) const;
  // The end of the group's backoff. `next_deadline` leaves this out for a group that keeps failing.
  Time next_idle_deadline(Time now) const { return backoff_until_ > now ? backoff_until_ : kNever; }
  // When the latest backoff began.
  Time failed_at() const { return failed_at_; }

  const dialects::NodeGroupObject& object() const { return object_; }
  const std::vector<Member>& members() const { return members_; }
  // How many of the members may be removed.
  int max_decrease() const;
  void record_event(bool warning, std::string reason, std::string note) const;

 private:
  bool is_usable() const { return is_reachable_ && object_.error.empty(); }
  bool is_idle() const { return is_usable() && !is_sending_ && !unknown_increase_; }
  bool may_send(Time now) const { return is_idle() && retry_at_ <= now; }
  bool is_ready(const Node& node) const;
  bool is_settled() const;
  void sync_instances(Time now);
  std::optional<NodeGroup> to_node_group(Time now) const;
  void classify_instances(Time now);
  void sync_requests(Time now);
  void learn_template_node();
  void withdraw_requests(int nodes);
  void back_off(const std::string& cause, Time now);
  int overdue(Time now) const;
  int to_cancel(Time now) const;
  dialects::ResizeNodeGroup resize_to(int target, std::vector<dialects::Instance> leaving);
  Duration boot_time() const;
  Duration provision_time() const;

  // An increase whose outcome is unknown. Its nodes count as upcoming until the provider shows it
  // or `until` passes.
  struct UnknownIncrease {
    int target;
    int nodes;
    Time until;
  };

  const AutoscalingContext& context_;
  size_t provider_;
  dialects::NodeGroupObject object_;
  bool is_reachable_ = true;
  bool is_stale_ = true;
  Time synced_at_ = {};
  std::optional<NodeGroup> node_group_;

  std::vector<Member> members_;
  std::vector<dialects::Instance> upcoming_;
  std::vector<dialects::Instance> failed_;
  std::set<std::string> were_ready_;  // by instance ID
  Node template_node_;                // learnt from the real nodes
  cache::DeviceSources devices_;
  std::optional<Duration> seen_boot_time_;

  std::deque<Time> requested_at_;  // one entry for each upcoming node
  int unconfirmed_ = 0;            // upcoming nodes not yet in the target size
  bool is_sending_ = false;
  std::optional<UnknownIncrease> unknown_increase_;
  Time retry_at_ = {};

  int misses_ = 0;  // failed or overdue instances at the last sync
  int failures_ = 0;
  Time failed_at_ = {};
  Time backoff_until_ = {};
};

}  // namespace muster::controllers::autoscaling
