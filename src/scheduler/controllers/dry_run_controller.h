#pragma once

#include <string>
#include <vector>

#include "model/timer_queue.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Stands in for all other steps in a dry run. It writes nothing, and announces where the scheduler
// that really runs the cluster parts from the engine's decisions.
class DryRunController final : public Controller {
 public:
  // How long the other scheduler has to come to the same decision.
  static constexpr Duration kGracePeriod = std::chrono::seconds(10);

  DryRunController(engine::Engine& engine, const cache::Cache& cache, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return due_.next_deadline(); }

 private:
  struct Prediction {
    enum class Kind { Start, Wait, Evict };

    Kind kind = Kind::Start;
    std::string reason = {};
    std::vector<std::string> nodes = {};
  };

  void predict_start(WorkloadId id, Time now);
  void predict_wait(WorkloadId id);
  // Returns whether the matter is closed.
  bool compare(const cache::WorkloadEntry& entry, const Prediction& prediction);
  // In how many of the narrowest domains, and on how many nodes.
  std::pair<size_t, size_t> spread_of(const std::vector<std::string>& nodes) const;
  std::string describe_nodes(std::vector<std::string> nodes) const;
  void forget(WorkloadId id);

  engine::Engine& engine_;
  const cache::Cache& cache_;
  EventRecorder& event_recorder_;
  absl::flat_hash_map<WorkloadId, Prediction> predictions_;
  TimerQueue<WorkloadId> due_;
  uint64_t gains_ = 0;  // at the last decision
};

}  // namespace muster::controllers
