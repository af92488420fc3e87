#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "model/agenda.h"
#include "sim/cluster.h"

namespace muster::sim {

// Stands in for the controller of Kubernetes' CronJobs. Muster itself runs Volcano's, and this only
// brings them to an end.
class CronController final : public Watcher {
 public:
  // A simulation with no end of its own must have one. A CronJob then makes its first Job, and any
  // others that are due within this time of its submission.
  static constexpr Duration kOpenEndedSpan = std::chrono::days(1);

  CronController(Cluster& cluster, bool is_open_ended)
      : cluster_(cluster), is_open_ended_(is_open_ended) {
    cluster.add_watcher(*this);
  }

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void run();
  Time wake() const { return std::min(agenda_.wake(), suspensions_.wake()); }

 private:
  struct Series {
    dialects::CronJob cron;
    Time submitted;
    std::string last_job = {};
  };

  struct VolcanoSeries {
    dialects::volcano::CronJob cron;
    Time submitted;
  };

  void add_job(Series& series);
  void plan_suspension(const dialects::volcano::CronJob& cron);

  Cluster& cluster_;
  bool is_open_ended_;
  std::map<std::string, Series> series_;
  Agenda<std::string> agenda_;
  std::map<std::string, VolcanoSeries> volcano_series_;
  Agenda<std::string> suspensions_;
};

}  // namespace muster::sim
