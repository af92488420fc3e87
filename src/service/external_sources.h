#pragma once

#include <functional>
#include <optional>
#include <set>

#include "clients/extenders/extenders.h"
#include "clients/metrics/metrics_poller.h"
#include "scheduler/loop/scheduler.h"

namespace muster::service {

// Connects the scheduler to the metrics sources and the extenders: it starts the calls that the
// scheduler wants, and posts their results back to it.
class ExternalSources {
 public:
  using LoopTask = std::function<void(loop::Scheduler&, Time)>;

  // `post` must run its task on the scheduler's thread, and be safe to call from any thread.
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
  // Each of these clients has threads of its own, so it is started only when it is needed.
  std::optional<clients::MetricsPoller> prometheus_;
  std::optional<clients::MetricsPoller> custom_metrics_;
  std::optional<clients::Extenders> extenders_;
};

}  // namespace muster::service
