#pragma once

#include <map>
#include <string>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"

namespace muster::controllers {

// Saves each namespace's history when it has changed: the less often, the longer it is.
class HistoryController final : public Controller {
 public:
  explicit HistoryController(const cache::Cache& cache) : cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return timer_queue_.next_deadline(); }

 private:
  // A namespace is here from a write until the pause after it has passed with nothing new.
  struct Pace {
    bool unsaved = false;
    Duration pause = {};
  };

  const cache::Cache& cache_;
  TimerQueue<std::string> timer_queue_;
  std::map<std::string, Pace> paces_;
};

}  // namespace muster::controllers
