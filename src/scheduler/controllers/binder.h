#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "model/round_robin_queue.h"
#include "model/timer_queue.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/prebind/pre_binder.h"
#include "scheduler/controllers/vgpu_handshake.h"

namespace muster::controllers {

// Binds the pods that the engine has placed, with the queues taking turns.
//
// A bind holds for one version of its pod. So it is settled, whatever the answer was, once the pod
// is seen at any other: bound, or unbound and beyond that bind's reach. Until then it keeps its
// room. When no answer came and the pod does not move, the binder moves it with a *fence*: a status
// write for the same version, of which the API server can accept only it or the bind.
class Binder final : public Controller {
 public:
  Binder(engine::Engine& engine, const cache::CacheView& cache, cache::WriteFeedback& feedback,
         const Settings& settings, EventRecorder& event_recorder, prebind::PreBinder& pre_binder)
      : engine_(engine),
        cache_(cache),
        feedback_(feedback),
        settings_(settings),
        event_recorder_(event_recorder),
        pre_binder_(pre_binder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    if (!planned_.empty() || pre_binder_.has_ready()) return kAtOnce;
    return std::min(
        {fences_.next_deadline(), handshake_.next_deadline(), wait_warnings_.next_deadline()});
  }

  // Whether the binder has handed a pod back to the engine since the last cycle.
  bool needs_cycle() const { return needs_cycle_; }

 private:
  struct Attempt {
    std::string version = {};  // the pod's; empty once the last bind is settled
    std::string node = {};
    std::string failure = {};
    Duration pause = {};  // before the next fence
    int refusals = 0;
  };

  PodId next_pod(Time now);
  bool may_bind(VgpuHandshake::Waiter waiter, Time now);
  bool needs_handshake(PodId pod) const;
  void mark_not_bound(PodId pod, Time now);
  Write bind(PodId pod, Time now);
  void annotate_for_autoscaler(const cache::PodRecord& record,
                               std::map<std::string, std::string>& annotations) const;
  std::optional<dialects::Ungate> ungate_for(const cache::PodRecord& record,
                                             const std::string& node) const;
  void record_wait_event(PodId pod);
  void record_scheduled_event(const cache::WorkloadEntry& entry);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  cache::WriteFeedback& feedback_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  prebind::PreBinder& pre_binder_;
  RoundRobinQueue<PodId> planned_;
  absl::flat_hash_map<PodId, Attempt> attempts_;
  TimerQueue<PodId> fences_;
  VgpuHandshake handshake_;
  TimerQueue<PodId> wait_warnings_;  // when to warn that a pod awaits the vGPU plugin
  bool needs_cycle_ = false;
};

}  // namespace muster::controllers
