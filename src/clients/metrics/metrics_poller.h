#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "clients/http/curl_transport.h"
#include "dialects/telemetry/readings.h"
#include "model/settings.h"

namespace muster::clients {

// Reads metrics from one server once in every interval, on a thread of its own. A slow metric
// delays no other.
class MetricsPoller {
 public:
  enum class Protocol { Prometheus, CustomMetrics };

  static constexpr size_t kMaxReplyBytes = size_t{64} << 20;

  // `deliver` runs on the poller's thread.
  MetricsPoller(http::ApiServer server, Protocol protocol, TelemetrySettings settings,
                std::function<void(std::vector<dialects::MetricReadings>)> deliver);

  // Replaces the set of metrics to read. Safe to call from any thread.
  void want(std::set<std::string> metrics);

 private:
  struct Fetch {
    kube::Transport::Ticket ticket = 0;
    std::string body = {};
  };

  void poll();
  void fetch(const std::string& metric);
  std::string path_for(const std::string& metric) const;
  dialects::MetricReadings read(const std::string& metric, const kube::Response& response);
  void finish(dialects::MetricReadings readings);
  void flush();

  Protocol protocol_;
  TelemetrySettings settings_;
  std::function<void(std::vector<dialects::MetricReadings>)> deliver_;
  http::CurlTransport transport_;
  formats::JsonParser parser_;
  std::set<std::string> wanted_;
  std::map<std::string, Fetch> fetches_;
  std::vector<dialects::MetricReadings> finished_;
  std::string api_version_;  // of the custom metrics API; empty until discovered
  std::jthread thread_;
};

}  // namespace muster::clients
