#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::recovery {

// Handles the pods on nodes that are not ready.
//
// A gang's member is deleted long before Kubernetes would evict it, so that its owner replaces it.
// No kubelet confirms the end of such a pod. If the owner waits for that confirmation, the pod is
// force-deleted where that is allowed, and otherwise the whole gang is evicted.
class NodeFailureController final : public Controller {
 public:
  NodeFailureController(engine::Engine& engine, const cache::CacheView& cache,
                        const Settings& settings, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  static constexpr Duration kExpectationTimeout = std::chrono::seconds(30);

  std::optional<Write> replace(const cache::PodRecord& record, Time failed, Time now);
  std::optional<Write> force_delete(const cache::PodRecord& record, Time now);
  void evict_stuck_gang(const cache::PodRecord& record, Time failed, Time now);
  Time force_delete_time(const cache::PodRecord& record) const;
  bool is_due(PodId pod, Time time, Time now);
  bool passes_brake(PodId pod, Amount eviction_cost);
  void requeue_deferred(Time now);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  WorkQueue<PodId> queue_;
  std::set<PodId> deferred_;  // by the brake, or by an outage
  Expectations<PodId> expectations_{kExpectationTimeout};
};

}  // namespace muster::controllers::recovery
