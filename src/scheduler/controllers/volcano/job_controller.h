#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/volcano/job_children.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/volcano/job_state_machine.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::volcano {

// Runs Volcano's Jobs: creates and deletes their pods and the objects that the pods need, and
// writes their status. `plan_job_sync` decides what should happen, and this class turns that into
// writes. A Job's pods are created only once the engine has admitted the Job.
class VolcanoJobController final : public Controller {
 public:
  VolcanoJobController(const engine::Engine& engine, const cache::CacheView& cache,
                       const Settings& settings, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? queue_.next_deadline() : kAtOnce; }

 private:
  static constexpr Duration kExpectationTimeout = std::chrono::seconds(30);

  // The API server's refusals to create a Job's objects. A long run of them aborts the Job.
  struct Refusals {
    Time since = kNever;  // the start of the current run
    Time last = {};
    std::string message = {};      // of the last one
    std::string invalid_pod = {};  // why a pod failed validation, which fails the Job at once
  };

  struct JobState {
    std::string uid = {};
    ObservedPods observed = {};
    std::map<std::string, std::string> nodes = {};  // of the bound pods, by pod
    // Creations by "pods/NAME", and deletions by uid.
    Expectations<std::string> expectations = Expectations<std::string>(kExpectationTimeout);
    std::string outdated_version = {};  // of the Job, which a status write has since replaced
    Time status_due = kNever;
    // The Job's minimum and its tasks' sizes when its prerequisites were last written.
    std::vector<int> prerequisite_sizes = {};
    // For each prerequisite in flight, by "plural/name": what to send if it exists already.
    std::map<std::string, dialects::volcano::UpdateJobResource> fallbacks = {};
    Refusals refusals = {};
  };

  // What the steps of one sync work on.
  struct JobSync {
    const cache::WorkloadEntry& entry;
    const dialects::FrameworkJob& job;
    JobState& state;
    Time now;
  };

  // The entry's Job if it is Muster's to run, and otherwise null.
  const dialects::FrameworkJob* managed_job(const cache::WorkloadEntry* entry) const;
  void forget(WorkloadId id);

  void sync_job(const JobSync& sync);
  // Lists the Job's pods, ends the expectations that they meet, and records lost nodes.
  std::vector<const dialects::Pod*> observe_pods(const JobSync& sync) const;
  const dialects::volcano::VolcanoCommand* command_for(const dialects::ObjectMeta& job) const;
  std::optional<RequestedAction> requested_action(const dialects::volcano::VolcanoCommand* command,
                                                  const Refusals& refusals) const;
  void create_pods(const JobSync& sync, const JobSyncPlan& plan);
  void create_prerequisites(const JobSync& sync,
                            const std::vector<dialects::volcano::ChildManifest>& children);
  void sync_status(const JobSync& sync, dialects::volcano::VolcanoJobStatus wanted);
  // Returns false, and queues the Job for later, while the same write is pending.
  bool try_expect(const JobSync& sync, const std::string& key);
  void send(WorkloadId id, dialects::AnyWrite write);
  void record_refusal(const Write& write, const Outcome& outcome, Refusals& refusals, Time now);

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  WorkQueue<WorkloadId> queue_;
  std::map<WorkloadId, JobState> states_;
  std::deque<Write> writes_;
  Time last_pod_creation_ = {};  // for any Job
};

}  // namespace muster::controllers::volcano
