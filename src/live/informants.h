#pragma once

#include <functional>
#include <optional>
#include <set>

#include "runtime/scheduler.h"
#include "sources/extenders.h"
#include "sources/poller.h"

namespace muster::live {

// Passes the scheduler's questions to the metrics sources and the extenders, and their answers
// back.
class ExternalSources {
 public:
  using LoopTask = std::function<void(runtime::Scheduler&, Time)>;

  // `post` must have them run on the scheduler's thread, and be safe on any.
  ExternalSources(const net::ApiServer& cluster, const Settings& settings,
             std::function<void(LoopTask)> post);

  void sync(runtime::Scheduler& scheduler, bool leads, Time now);

 private:
  void poll(std::optional<sources::MetricsPoller>& poller, sources::MetricsPoller::Protocol protocol,
            std::set<std::string> metrics);

  net::ApiServer cluster_;
  TelemetrySettings settings_;
  std::optional<net::ApiServer> prometheus_server_;
  std::function<void(LoopTask)> post_;
  std::set<std::string> wanted_;
  // Each has threads, and is started only when it is needed.
  std::optional<sources::MetricsPoller> prometheus_;
  std::optional<sources::MetricsPoller> custom_metrics_;
  std::optional<sources::Extenders> extenders_;
};

}  // namespace muster::live
