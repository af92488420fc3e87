#pragma once

#include <deque>
#include <map>
#include <set>

#include "dialects/volcano/cron_job.h"
#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers::volcano {

// Creates the Jobs of Volcano's CronJobs, keeps their status, and deletes old Jobs. A Job's name
// follows from its time, so it cannot be made twice, and it is deleted only once the status has
// that time. A CronJob is not looked at while any of its writes is unanswered.
class VolcanoCronJobController final : public Controller {
 public:
  VolcanoCronJobController(const cache::Cache& cache, const Settings& settings,
                           EventRecorder& event_recorder)
      : cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? timer_queue_.next_deadline() : kAtOnce;
  }

 private:
  using CronJob = dialects::volcano::VolcanoCronJob;
  using Status = dialects::volcano::CronStatus;
  using Jobs = std::vector<const dialects::FrameworkJob*>;

  // The cache may not show the last writes yet, so this remembers them.
  struct CronJobState {
    std::string uid = {};
    Status status = {};
    std::optional<Status> written = {};  // nothing after a write that failed
    std::optional<Time> creating = {};   // the time of the Job that is being created
    Time expects_job_until = {};         // the last one that was created
    std::set<std::string> deleted = {};  // Jobs, by uid
    int unanswered = 0;
    Time resumes = {};
    std::string warning = {};  // the last one
  };

  void track_job(WorkloadId id, Time now);
  // The oldest first, without those that are being deleted.
  Jobs jobs_of(const CronJob& cron, CronJobState& state) const;
  void sync(const CronJob& cron, CronJobState& state, Time now);
  void start_due_job(const CronJob& cron, const Jobs& jobs, CronJobState& state, Time now);
  void create(const CronJob& cron, Time scheduled, CronJobState& state);
  void trim_history(const CronJob& cron, const Jobs& jobs, CronJobState& state);
  void remove(const CronJob& cron, const dialects::FrameworkJob& job, CronJobState& state);
  void send(const CronJob& cron, CronJobState& state, dialects::AnyWrite write);
  void warn(const CronJob& cron, CronJobState& state, std::string reason, std::string note);

  const cache::Cache& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  std::map<std::string, CronJobState> states_;  // by "namespace/name", as are the CronJobs below
  std::map<std::string, std::set<WorkloadId>> jobs_;  // by CronJob
  std::map<WorkloadId, std::string> owners_;          // of those Jobs
  std::map<uint64_t, std::string> senders_;           // of the unanswered writes, by ticket
  uint64_t last_ticket_ = 0;
  TimerQueue<std::string> timer_queue_;
  std::deque<Write> writes_;
};

}  // namespace muster::controllers::volcano
