#include "service/external_sources.h"

#include <algorithm>

#include "clients/http/remote.h"

namespace muster::service {

using clients::MetricsPoller;

ExternalSources::ExternalSources(const http::ApiServer& cluster, const Settings& settings,
                                 std::function<void(LoopTask)> post)
    : cluster_(cluster), settings_(settings.telemetry), post_(std::move(post)) {
  if (settings_.prometheus.is_set()) prometheus_server_ = clients::server_at(settings_.prometheus);
  if (!settings.extenders.empty()) extenders_.emplace(cluster, settings.extenders);
}

// A standby reads metrics too, because it serves as an extender and may have to take over.
void ExternalSources::sync(loop::Scheduler& scheduler, bool leads, Time now) {
  for (cache::ExtenderCall& extender_call : scheduler.extender_calls().take_due(leads, now)) {
    const auto on_answer = [this, name = extender_call.key](NodeVerdicts verdicts) {
      post_([name, verdicts = std::move(verdicts)](loop::Scheduler& asker, Time time) {
        asker.extender_calls().record_result(name, verdicts, time);
      });
    };
    extenders_->ask({std::move(extender_call.extenders), std::move(extender_call.pod),
                     std::move(extender_call.source), on_answer});
  }
  if (wanted_ == scheduler.telemetry().wanted_metrics()) return;
  wanted_ = scheduler.telemetry().wanted_metrics();
  std::set<std::string> queried;
  std::set<std::string> listed;
  for (const std::string& metric : wanted_)
    (prometheus_server_ && std::ranges::count(settings_.custom_metrics, metric) == 0 ? queried
                                                                                     : listed)
        .insert(metric);
  poll(prometheus_, MetricsPoller::Protocol::Prometheus, std::move(queried));
  poll(custom_metrics_, MetricsPoller::Protocol::CustomMetrics, std::move(listed));
}

void ExternalSources::poll(std::optional<MetricsPoller>& poller, MetricsPoller::Protocol protocol,
                           std::set<std::string> metrics) {
  if (!poller && metrics.empty()) return;
  const auto deliver = [this](std::vector<dialects::MetricReadings> all) {
    post_([all = std::move(all)](loop::Scheduler& scheduler, Time now) mutable {
      for (dialects::MetricReadings& readings : all)
        scheduler.telemetry().set(std::move(readings), now);
    });
  };
  if (!poller)
    poller.emplace(protocol == MetricsPoller::Protocol::Prometheus ? *prometheus_server_ : cluster_,
                   protocol, settings_, deliver);
  poller->want(std::move(metrics));
}

}  // namespace muster::service
