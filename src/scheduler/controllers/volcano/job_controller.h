#pragma once

#include <deque>
#include <map>

#include "dialects/volcano/job_children.h"
#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/volcano/job_state_machine.h"

namespace muster::controllers::volcano {

// Makes and removes the pods of Volcano Jobs, and what they need. Pods come once the engine holds
// room for them. A Job is not looked at while any of its writes is unanswered.
class VolcanoJobController final : public Controller {
 public:
  VolcanoJobController(const engine::Engine& engine, const cache::Cache& cache,
                       const Settings& settings, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? timer_queue_.next_deadline() : kAtOnce;
  }

 private:
  struct JobState {
    std::string uid = {};
    ObservedPods observed = {};
    std::map<std::string, std::string> nodes = {};  // by pod
    int unanswered = 0;
    Time resumes = {};
    Duration pause = {};
    std::string outdated_version = {};  // of the Job, whose status has been written since
    Time status_due = kNever;
    // Writes that the cache may not show yet, each with when to stop expecting it.
    std::map<std::string, Time> awaited = {};
    std::vector<int> prerequisite_sizes = {};  // the tasks', when its supports were last made
    std::map<std::string, dialects::volcano::UpdateJobResource> claims =
        {};  // for supports that turn out to exist
    Time refused_since = kNever;
    Time last_refused = {};
    std::string refusal = {};
    std::string invalid_pod = {};  // what the API server finds wrong with one of its templates
  };

  bool is_managed(const cache::WorkloadEntry* entry) const;
  void record_lost_nodes(const std::vector<const dialects::Pod*>& pods, JobState& state) const;
  void sync(const cache::WorkloadEntry& entry, JobState& state, Time now);
  const dialects::volcano::VolcanoCommand* command_for(const dialects::ObjectMeta& job) const;
  void create(const cache::WorkloadEntry& entry, JobState& state, const JobSyncPlan& plan,
              Time now);
  void create_prerequisites(const cache::WorkloadEntry& entry, JobState& state,
                            const std::vector<dialects::volcano::ChildManifest>& children);
  void report(const cache::WorkloadEntry& entry, JobState& state, JobSyncPlan& plan, Time now);
  bool is_awaited(WorkloadId id, JobState& state, const std::string& key, Time now);
  void record_refusal(const Write& write, const Outcome& outcome, Time now);
  void send(WorkloadId id, JobState& state, dialects::AnyWrite any_write);

  const engine::Engine& engine_;
  const cache::Cache& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  std::map<WorkloadId, JobState> states_;
  TimerQueue<WorkloadId> timer_queue_;
  std::deque<Write> writes_;
  Time last_creation_ = {};
};

}  // namespace muster::controllers::volcano
