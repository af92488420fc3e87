#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "model/timer_queue.h"
#include "sim/api_server/fake_api_server.h"

namespace muster::sim {

// Stands in for Kubernetes' CronJob controller. Muster itself runs Volcano's CronJobs, so those are
// only suspended here, to let an open-ended simulation finish.
class FakeCronJobController final : public Watcher {
 public:
  // In a simulation without an end time, a CronJob creates only its first Job and any others that
  // are due within this time of its submission.
  static constexpr Duration kOpenEndedSpan = std::chrono::days(1);

  FakeCronJobController(FakeApiServer& server, bool is_open_ended)
      : server_(server), is_open_ended_(is_open_ended) {
    server.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time next_deadline() const {
    return std::min(timers_.next_deadline(), suspensions_.next_deadline());
  }

 private:
  struct CronState {
    dialects::CronJob cron;
    Time submitted;
    std::string last_job = {};
  };

  struct VolcanoCronState {
    dialects::volcano::VolcanoCronJob cron;
    Time submitted;
  };

  void add_job(CronState& state);
  void plan_suspension(const dialects::volcano::VolcanoCronJob& cron);

  FakeApiServer& server_;
  bool is_open_ended_;
  std::map<std::string, CronState> crons_;
  TimerQueue<std::string> timers_;
  std::map<std::string, VolcanoCronState> volcano_crons_;
  TimerQueue<std::string> suspensions_;
};

}  // namespace muster::sim
