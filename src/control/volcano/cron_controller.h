#pragma once

#include <deque>
#include <map>
#include <set>

#include "control/announcer.h"
#include "control/step.h"
#include "dialects/volcano/cron_job.h"
#include "model/agenda.h"

namespace muster::control::volcano {

// Creates the Jobs of Volcano's CronJobs, keeps their status, and deletes old Jobs. A Job's name
// follows from its time, so it cannot be made twice, and it is deleted only once the status has
// that time. A CronJob is not looked at while any of its writes is unanswered.
class CronController final : public Step {
 public:
  CronController(const assembly::Assembler& cache, const Settings& settings, Announcer& announcer)
      : cache_(cache), settings_(settings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return writes_.empty() ? agenda_.wake() : kAtOnce; }

 private:
  using CronJob = dialects::volcano::CronJob;
  using Status = dialects::volcano::CronStatus;
  using Jobs = std::vector<const dialects::Framework*>;

  // The cache may not show the last writes yet, so this remembers them.
  struct Ward {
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

  void note_job(WorkloadId id, Time now);
  // The oldest first, without those that are being deleted.
  Jobs jobs_of(const CronJob& cron, Ward& ward) const;
  void sync(const CronJob& cron, Ward& ward, Time now);
  void start_due_job(const CronJob& cron, const Jobs& jobs, Ward& ward, Time now);
  void create(const CronJob& cron, Time scheduled, Ward& ward);
  void trim_history(const CronJob& cron, const Jobs& jobs, Ward& ward);
  void remove(const CronJob& cron, const dialects::Framework& job, Ward& ward);
  void send(const CronJob& cron, Ward& ward, Manage write);
  void warn(const CronJob& cron, Ward& ward, std::string reason, std::string note);

  const assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  std::map<std::string, Ward> wards_;  // by "namespace/name", as are the CronJobs below
  std::map<std::string, std::set<WorkloadId>> jobs_;  // by CronJob
  std::map<WorkloadId, std::string> owners_;          // of those Jobs
  std::map<uint64_t, std::string> senders_;           // of the unanswered writes, by ticket
  uint64_t last_ticket_ = 0;
  Agenda<std::string> agenda_;
  std::deque<Write> writes_;
};

}  // namespace muster::control::volcano
