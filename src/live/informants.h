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
class Informants {
 public:
  using Tidings = std::function<void(runtime::Scheduler&, Time)>;

  // `post` must have them run on the scheduler's thread, and be safe on any.
  Informants(const net::ApiServer& cluster, const Settings& settings,
             std::function<void(Tidings)> post);

  void follow(runtime::Scheduler& scheduler, bool leads, Time now);

 private:
  void poll(std::optional<sources::Poller>& poller, sources::Poller::Protocol protocol,
            std::set<std::string> metrics);

  net::ApiServer cluster_;
  TelemetrySettings settings_;
  std::optional<net::ApiServer> prometheus_server_;
  std::function<void(Tidings)> post_;
  std::set<std::string> wanted_;
  // Each has threads, and is started only when it is needed.
  std::optional<sources::Poller> prometheus_;
  std::optional<sources::Poller> custom_metrics_;
  std::optional<sources::Extenders> extenders_;
};

}  // namespace muster::live
