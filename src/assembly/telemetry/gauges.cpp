#include "assembly/telemetry/gauges.h"

namespace muster::assembly {

void Gauges::set(dialects::Readings readings, Time expires) {
  Gauge& gauge = gauges_[readings.metric];
  changed_.insert(readings.metric);
  gauge.problem =
      readings.problem.empty() && readings.nodes.empty() ? "it has no series" : readings.problem;
  if (readings.has_failed) return;
  gauge.values = std::move(readings.nodes);
  gauge.expires = expires;
}

void Gauges::state(const std::string& node,
                   const std::map<std::string, dialects::Samples>& metrics) {
  for (auto& [metric, gauge] : gauges_) {
    if (gauge.values.erase(node) > 0) changed_.insert(metric);
  }
  for (const auto& [metric, samples] : metrics) {
    gauges_[metric].values[node] = samples;
    changed_.insert(metric);
  }
}

void Gauges::keep_only(const std::set<std::string>& metrics) {
  std::erase_if(gauges_, [&](const auto& entry) { return !metrics.contains(entry.first); });
}

const Gauges::Table& Gauges::values(const std::string& metric) const {
  static const Table none;
  const auto gauge = gauges_.find(metric);
  return gauge == gauges_.end() ? none : gauge->second.values;
}

std::string Gauges::problem(const std::string& metric) const {
  const auto gauge = gauges_.find(metric);
  return gauge == gauges_.end() ? "" : gauge->second.problem;
}

std::set<std::string> Gauges::take_changed(Time now) {
  for (auto& [metric, gauge] : gauges_) {
    if (gauge.expires > now) continue;
    gauge = {.problem = gauge.problem.empty() ? "its values have expired" : gauge.problem};
    changed_.insert(metric);
  }
  return std::exchange(changed_, {});
}

Time Gauges::wake() const {
  Time wake = kNever;
  for (const auto& [metric, gauge] : gauges_) wake = std::min(wake, gauge.expires);
  return wake;
}

}  // namespace muster::assembly
