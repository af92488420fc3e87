#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assembly/assembler.h"
#include "control/announcer.h"
#include "control/write.h"

namespace muster::control::scaling {

// What the steps that scale have in common.
struct Context {
  engine::Engine& engine;
  const assembly::Assembler& cache;
  const Autoscaling& settings;
  Announcer& announcer;
};

// One node group: what its provider last said, what was asked of it since, and how that went.
class GroupWatch {
 public:
  struct Member {
    std::string node;
    dialects::Instance instance;
  };

  GroupWatch(const Context& context, size_t provider) : context_(context), provider_(provider) {}

  void set(dialects::NodeGroupObject object);
  void set_reachable(bool is_reachable) { is_reachable_ = is_reachable; }
  // Matches its machines with nodes, and notices those that have failed or are overdue.
  void review(Time now);
  // Nothing while it is not known what its nodes offer.
  std::optional<NodeGroup> offer(Time now) const;
  void order(int nodes, Time now);

  // The change of size that is due: to give up machines that did not come, or else to buy.
  std::optional<Resize> next_resize(Time now);
  // Nothing if it cannot be asked now.
  std::optional<Resize> release(std::vector<dialects::Instance> leaving, Time now);
  void finished(const Resize& resize, const Outcome& outcome, Time now);

  Time resize_due(Time now) const;
  // When to review it, even if nothing happens.
  Time wake(Time now) const;
  // As that, for a group that keeps failing.
  Time idle_wake(Time now) const { return backoff_until_ > now ? backoff_until_ : kNever; }
  // When it last began to back off.
  Time failed_at() const { return failed_at_; }

  const dialects::NodeGroupObject& object() const { return object_; }
  const std::vector<Member>& members() const { return members_; }
  // How many of those may go.
  int surplus() const;
  void announce(bool warning, std::string reason, std::string note) const;

 private:
  bool is_usable() const { return is_reachable_ && object_.problem.empty(); }
  bool is_free() const { return is_usable() && !is_sending_ && !doubt_; }
  bool may_send(Time now) const { return is_free() && retry_at_ <= now; }
  bool is_ready(const Node& node) const;
  void sort_instances(Time now);
  void follow_orders(Time now);
  void learn_machine();
  void withdraw_orders(int nodes);
  void back_off(const std::string& cause, Time now);
  int overdue(Time now) const;
  int to_cancel(Time now) const;
  Resize resize_to(int target, std::vector<dialects::Instance> leaving);
  Duration boot_time() const;
  Duration provision_time() const;

  // An increase whose outcome is unknown. Its nodes count as coming until the provider shows it.
  struct Doubt {
    int target;
    int nodes;
    Time until;
  };

  const Context& context_;
  size_t provider_;
  dialects::NodeGroupObject object_;
  bool is_reachable_ = true;

  std::vector<Member> members_;
  std::vector<dialects::Instance> coming_;
  std::vector<dialects::Instance> failed_;
  std::set<std::string> were_ready_;  // by id
  Node machine_;                      // as real nodes have shown it
  assembly::DeviceSources devices_;
  std::optional<Duration> seen_boot_time_;

  std::deque<Time> orders_;  // when each node that is still to come was bought
  int unconfirmed_ = 0;      // of those, the ones that the target does not count yet
  bool is_sending_ = false;
  std::optional<Doubt> doubt_;
  Time retry_at_ = {};

  int misses_ = 0;  // machines that have failed or are overdue, as last counted
  int failures_ = 0;
  Time failed_at_ = {};
  Time backoff_until_ = {};
};

}  // namespace muster::control::scaling
