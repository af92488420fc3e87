#pragma once

#include <optional>
#include <set>
#include <string>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Saves each namespace's history of finished workloads when it has changed. Every save writes the
// whole history, so the pause after a save grows with the history's length.
class HistoryController final : public Controller {
 public:
  explicit HistoryController(const cache::CacheView& cache) : cache_(cache) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  const cache::CacheView& cache_;
  WorkQueue<std::string> queue_;  // of namespaces
  std::set<std::string> unsaved_;
};

}  // namespace muster::controllers
