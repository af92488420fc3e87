#pragma once

#include <functional>
#include <optional>
#include <set>

#include "clients/extenders/extenders.h"
#include "clients/metrics/metrics_poller.h"
#include "scheduler/loop/scheduler.h"

namespace muster::service {

// Passes the scheduler's questions to the metrics sources and the extenders, and their answers
// back.
class ExternalSources {
 public:
  using LoopTask = std::function<void(loop::Scheduler&, Time)>;

  // `post` must have them run on the scheduler's thread, and be safe on any.
  ExternalSources(const http::ApiServer& cluster, const Settings& settings,
                  std::function<void(LoopTask)> post);

  void sync(loop::Scheduler& scheduler, bool leads, Time now);

 private:
  void poll(std::optional<clients::MetricsPoller>& poller,
            clients::MetricsPoller::Protocol protocol, std::set<std::string> metrics);

  http::ApiServer cluster_;
  TelemetrySettings settings_;
  std::optional<http::ApiServer> prometheus_server_;
  std::function<void(LoopTask)> post_;
  std::set<std::string> wanted_;
  // Each has threads, and is started only when it is needed.
  std::optional<clients::MetricsPoller> prometheus_;
  std::optional<clients::MetricsPoller> custom_metrics_;
  std::optional<clients::Extenders> extenders_;
};

}  // namespace muster::service
