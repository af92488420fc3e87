#pragma once

#include <string>
#include <vector>

#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Replaces all other controllers under `--dry-run`. It writes nothing, and reports where the
// scheduler that really runs the cluster differs from the engine's decisions.
class DryRunController final : public Controller {
 public:
  // How long the other scheduler has to reach the same decision.
  static constexpr Duration kGracePeriod = std::chrono::seconds(10);

  DryRunController(engine::Engine& engine, const cache::CacheView& cache,
                   EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  struct Prediction {
    enum class Kind { Start, Wait, Evict };

    Kind kind = Kind::Start;
    std::string reason = {};
    std::vector<std::string> nodes = {};
  };

  void predict_start(WorkloadId id, Time now);
  void predict_wait(WorkloadId id);
  // Reports a difference between the prediction and the pods. Returns whether the prediction is
  // used up.
  bool compare(const cache::WorkloadEntry& entry, const Prediction& prediction);
  // Over how many of the narrowest topology domains, and over how many nodes, pods are spread.
  std::pair<size_t, size_t> spread_of(const std::vector<std::string>& nodes) const;
  std::string describe_nodes(std::vector<std::string> nodes) const;
  void forget(WorkloadId id);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  EventRecorder& event_recorder_;
  absl::flat_hash_map<WorkloadId, Prediction> predictions_;
  WorkQueue<WorkloadId> queue_;
  uint64_t capacity_revision_ = 0;  // the engine's revision at the last cycle
};

}  // namespace muster::controllers
