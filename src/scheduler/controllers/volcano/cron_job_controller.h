#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/volcano/cron_job.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::volcano {

// Runs Volcano's CronJobs: creates their Jobs, writes their status, and deletes their old Jobs.
//
// No run is started twice. A Job's name is derived from its scheduled time, and a Job is deleted
// only after the status has recorded that time.
class VolcanoCronJobController final : public Controller {
 public:
  VolcanoCronJobController(const cache::CacheView& cache, const Settings& settings,
                           EventRecorder& event_recorder)
      : cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? queue_.next_deadline() : kAtOnce; }

 private:
  using CronJob = dialects::volcano::VolcanoCronJob;
  using Status = dialects::volcano::CronStatus;
  using Jobs = std::vector<const dialects::FrameworkJob*>;

  // The effects of the controller's last writes, which the cache may not show yet.
  struct CronJobState {
    std::string uid = {};
    Status status = {};
    std::optional<Status> written = {};  // nothing after a write that failed
    std::optional<Time> creating = {};   // the scheduled time of the Job that is being created
    Time expects_job_until = {};         // when to stop waiting for the last Job to show
    std::set<std::string> deleted = {};  // the uids of Jobs
    std::string last_warning = {};       // which is not repeated
  };

  // Null unless the CronJob exists and is Muster's to run.
  const CronJob* find_managed(const std::string& key) const;
  void forget(const std::string& key);
  void track_job(WorkloadId id, Time now);
  // The CronJob's Jobs, oldest first, without those that are being deleted.
  Jobs jobs_of(const CronJob& cron, CronJobState& state) const;
  void sync(const CronJob& cron, CronJobState& state, Time now);
  void start_due_job(const CronJob& cron, const Jobs& jobs, CronJobState& state, Time now);
  void create(const CronJob& cron, Time scheduled, CronJobState& state);
  void trim_history(const CronJob& cron, const Jobs& jobs);
  void send(const CronJob& cron, dialects::AnyWrite write);
  void warn(const CronJob& cron, CronJobState& state, std::string reason, std::string note);

  const cache::CacheView& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  // Each string below is a CronJob's "namespace/name".
  WorkQueue<std::string> queue_;
  std::map<std::string, CronJobState> states_;
  std::map<std::string, std::set<WorkloadId>> jobs_;
  std::map<WorkloadId, std::string> owners_;  // the inverse of `jobs_`
  std::map<uint64_t, std::string> senders_;   // of the writes in flight, by ticket
  uint64_t last_ticket_ = 0;
  std::deque<Write> writes_;
};

}  // namespace muster::controllers::volcano
