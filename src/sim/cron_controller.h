#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/agenda.h"
#include "sim/cluster.h"

namespace muster::sim {

// Stands in for the CronJob controller.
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
  Time wake() const { return agenda_.wake(); }

 private:
  struct Series {
    dialects::CronJob cron;
    Time submitted;
    std::string last_job = {};
  };

  void add_job(Series& series);

  Cluster& cluster_;
  bool is_open_ended_;
  std::map<std::string, Series> series_;
  Agenda<std::string> agenda_;
};

}  // namespace muster::sim
