#include "clients/metrics/metrics_poller.h"

#include <fmt/format.h>

namespace muster::clients {
namespace {

using dialects::MetricReadings;

constexpr const char* kMetricsGroup = "/apis/custom.metrics.k8s.io";
// Replies are delivered in batches, because every delivery makes the policies run again.
constexpr Duration kGathering{250};
constexpr size_t kLongestError = 200;

MetricReadings failed(const std::string& metric, const std::string& error) {
  return {metric, {}, kube::shortened(error, kLongestError), true};
}

}  // namespace

MetricsPoller::MetricsPoller(http::ApiServer server, Protocol protocol, TelemetrySettings settings,
                             std::function<void(std::vector<MetricReadings>)> deliver)
    : protocol_(protocol),
      settings_(std::move(settings)),
      deliver_(std::move(deliver)),
      transport_(std::move(server)) {
  transport_.after(settings_.interval, [this] { poll(); });
  thread_ = std::jthread([this](const std::stop_token& stop) { transport_.run(stop); });
}

void MetricsPoller::want(std::set<std::string> metrics) {
  transport_.post([this, metrics = std::move(metrics)] {
    const std::set<std::string> before = std::exchange(wanted_, metrics);
    for (const std::string& metric : metrics) {
      if (!before.contains(metric)) fetch(metric);
    }
  });
}

void MetricsPoller::poll() {
  transport_.after(settings_.interval, [this] { poll(); });
  for (const std::string& metric : wanted_) fetch(metric);
}

std::string MetricsPoller::path_for(const std::string& metric) const {
  if (protocol_ == Protocol::CustomMetrics)
    return api_version_.empty() ? kMetricsGroup
                                : fmt::format("{}/{}/nodes/*/{}", kMetricsGroup,
                                              kube::escape(api_version_), kube::escape(metric));
  const auto query = settings_.queries.find(metric);
  return "/api/v1/query?query=" + kube::escape(query == settings_.queries.end()
                                                   ? fmt::format(R"({{__name__="{}"}})", metric)
                                                   : query->second);
}

void MetricsPoller::fetch(const std::string& metric) {
  if (fetches_.contains(metric)) return;
  const std::string path = path_for(metric);
  const auto on_bytes = [this, metric](std::string_view bytes) {
    if ((fetches_.at(metric).body += bytes).size() <= kMaxReplyBytes) return;
    transport_.cancel(fetches_.extract(metric).mapped().ticket);
    finish(failed(metric, fmt::format("the reply is over {} MiB", kMaxReplyBytes >> 20)));
  };
  const auto on_done = [this, metric, discovers = path == kMetricsGroup](kube::Response response) {
    std::string body = std::move(fetches_.extract(metric).mapped().body);
    if (response.ok()) response.body = std::move(body);
    try {
      if (!discovers || !response.ok()) return finish(read(metric, response));
      api_version_ = parser_.parse(response.body)["preferredVersion"]["version"].text();
      api_version_.empty() ? finish(failed(metric, "the custom metrics API has no version"))
                           : fetch(metric);
    } catch (const formats::InputError& error) {
      finish(failed(metric, fmt::format("the reply cannot be read: {}", error.what())));
    }
  };
  fetches_[metric].ticket =
      transport_.stream({.path = path, .timeout = settings_.interval}, on_bytes, on_done);
}

// The error goes into a policy's status, so it must not change with each attempt, as libcurl's
// message does.
MetricReadings MetricsPoller::read(const std::string& metric, const kube::Response& response) {
  if (response.status == 404) api_version_.clear();
  if (response.status == 0)
    return failed(metric, fmt::format("its source gave no answer within {}",
                                      format_duration(settings_.interval)));
  if (!response.ok()) return failed(metric, kube::describe(response));
  const formats::Value reply = parser_.parse(response.body);
  return protocol_ == Protocol::Prometheus
             ? dialects::decode_prometheus_reply(metric, reply, settings_.node_labels)
             : dialects::decode_metric_list(metric, reply,
                                            transport_.wall_time() - settings_.lifetime);
}

void MetricsPoller::finish(MetricReadings readings) {
  finished_.push_back(std::move(readings));
  if (fetches_.empty()) return flush();
  if (finished_.size() == 1) transport_.after(kGathering, [this] { flush(); });
}

void MetricsPoller::flush() {
  if (!finished_.empty()) deliver_(std::exchange(finished_, {}));
}

}  // namespace muster::clients
