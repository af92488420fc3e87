#include "live/informants.h"

#include <algorithm>

#include "sources/remote.h"

namespace muster::live {

using sources::Poller;

Informants::Informants(const net::ApiServer& cluster, const Settings& settings,
                       std::function<void(Tidings)> post)
    : cluster_(cluster), settings_(settings.telemetry), post_(std::move(post)) {
  if (settings_.prometheus.is_named())
    prometheus_server_ = sources::server_at(settings_.prometheus);
  if (!settings.extenders.empty()) extenders_.emplace(cluster, settings.extenders);
}

// A standby reads metrics too, since it serves as an extender and may have to take over.
void Informants::follow(runtime::Scheduler& scheduler, bool leads, Time now) {
  for (assembly::Inquiry& inquiry : scheduler.inquiries().take_due(leads, now)) {
    const auto on_answer = [this, name = inquiry.advice](Advice advice) {
      post_([name, advice = std::move(advice)](runtime::Scheduler& asker, Time time) {
        asker.inquiries().answer(name, advice, time);
      });
    };
    extenders_->ask({std::move(inquiry.extenders), std::move(inquiry.pod),
                     std::move(inquiry.source), on_answer});
  }
  if (wanted_ == scheduler.telemetry().wanted_metrics()) return;
  wanted_ = scheduler.telemetry().wanted_metrics();
  std::set<std::string> queried;
  std::set<std::string> listed;
  for (const std::string& metric : wanted_)
    (prometheus_server_ && std::ranges::count(settings_.custom_metrics, metric) == 0 ? queried
                                                                                     : listed)
        .insert(metric);
  poll(prometheus_, Poller::Protocol::Prometheus, std::move(queried));
  poll(custom_metrics_, Poller::Protocol::CustomMetrics, std::move(listed));
}

void Informants::poll(std::optional<Poller>& poller, Poller::Protocol protocol,
                      std::set<std::string> metrics) {
  if (!poller && metrics.empty()) return;
  const auto deliver = [this](std::vector<dialects::Readings> all) {
    post_([all = std::move(all)](runtime::Scheduler& scheduler, Time now) mutable {
      for (dialects::Readings& readings : all) scheduler.telemetry().set(std::move(readings), now);
    });
  };
  if (!poller)
    poller.emplace(protocol == Poller::Protocol::Prometheus ? *prometheus_server_ : cluster_,
                   protocol, settings_, deliver);
  poller->want(std::move(metrics));
}

}  // namespace muster::live
