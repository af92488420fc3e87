#pragma once

#include <deque>
#include <set>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers::recovery {

// Sets a node aside on its own object, where it outlasts a restart and an administrator can undo
// it, and takes the mark off again when its time is over.
class NodeSetAsideController final : public Controller {
 public:
  NodeSetAsideController(const cache::Cache& cache, EventRecorder& event_recorder)
      : cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? kNever : resumes_; }

 private:
  const cache::Cache& cache_;
  EventRecorder& event_recorder_;
  std::deque<SetNodeAside> writes_;
  std::set<std::string> returned_;  // those whose mark was seen to have run out
  Time resumes_ = kAtOnce;
};

}  // namespace muster::controllers::recovery
