#pragma once

#include <deque>
#include <set>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers::recovery {

// Sets a node aside when healthy workloads keep failing on it, and removes the mark when it
// expires. The mark is on the Node, so it survives a restart and an administrator can remove it.
class NodeSetAsideController final : public Controller {
 public:
  NodeSetAsideController(const cache::CacheView& cache, EventRecorder& event_recorder)
      : cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? kNever : paused_until_; }

 private:
  const cache::CacheView& cache_;
  EventRecorder& event_recorder_;
  std::deque<dialects::SetNodeAside> writes_;
  std::set<std::string> expired_;  // nodes whose mark is known to have expired
  Time paused_until_ = kAtOnce;
};

}  // namespace muster::controllers::recovery
