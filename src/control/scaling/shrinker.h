#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/scaling/group_watch.h"
#include "control/step.h"

namespace muster::control::scaling {

// By provider and key.
using Groups = std::map<std::pair<size_t, std::string>, GroupWatch>;

// Gives back the nodes that have long been unneeded, all at once.
//
// A node is tainted first. Once any bind that was under way must have shown, its pods are evicted,
// and only when it is empty is the size lowered. A node that gains a pod meanwhile is kept.
class Shrinker {
 public:
  Shrinker(const Context& context, Groups& groups) : context_(context), groups_(groups) {}

  // For when the groups have changed, and after each decision.
  void stir(Time now);
  void follow(Time now);

  std::optional<Write> next(Time now);
  Time wake() const { return writes_.empty() ? std::min(plan_at_, drain_at_) : kAtOnce; }
  // When to stir it, since work will have less to lose. This may go on for ever.
  Time idle_wake() const { return next_checkpoint_; }

 private:
  struct Drain {
    std::vector<PodId> pods = {};
    Time deadline = {};
    Time marked = kNever;  // when the taint was first seen
    Time write_at = {};
    bool is_given_up = false;
  };

  void plan_soon(Time now);
  void plan(Time now);
  void drain_all(Time now);
  // Returns whether the node is ready to go.
  bool advance(const assembly::Fleet::Member& node, Drain& drain, Time now);
  void send(Drain& drain, std::vector<Write> writes, Time now);
  void release(GroupWatch& group, std::vector<const GroupWatch::Member*> empty, Time now);

  const Context& context_;
  Groups& groups_;
  std::map<std::string, Time> unneeded_since_;
  std::map<std::string, Drain> drains_;
  std::deque<Write> writes_;
  uint64_t ledger_changes_ = 0;
  Time planned_ = {};
  Time plan_at_ = kNever;
  Time drain_at_ = kNever;
  Time next_checkpoint_ = kNever;
};

}  // namespace muster::control::scaling
