#include "scheduler/cache/telemetry/metric_cache.h"

namespace muster::cache {

void MetricCache::set(dialects::MetricReadings readings, Time expires) {
  Entry& cached = entries_[readings.metric];
  changed_.insert(readings.metric);
  cached.error =
      readings.error.empty() && readings.nodes.empty() ? "it has no series" : readings.error;
  if (readings.has_failed) return;
  cached.values = std::move(readings.nodes);
  cached.expires = expires;
}

void MetricCache::set_simulated(const std::string& node,
                                const std::map<std::string, dialects::MetricSamples>& metrics) {
  for (auto& [metric, cached] : entries_) {
    if (cached.values.erase(node) > 0) changed_.insert(metric);
  }
  for (const auto& [metric, samples] : metrics) {
    entries_[metric].values[node] = samples;
    changed_.insert(metric);
  }
}

void MetricCache::keep_only(const std::set<std::string>& metrics) {
  std::erase_if(entries_, [&](const auto& entry) { return !metrics.contains(entry.first); });
}

const MetricCache::Table& MetricCache::values(const std::string& metric) const {
  static const Table none;
  const auto cached = entries_.find(metric);
  return cached == entries_.end() ? none : cached->second.values;
}

std::string MetricCache::error(const std::string& metric) const {
  const auto cached = entries_.find(metric);
  return cached == entries_.end() ? "" : cached->second.error;
}

std::set<std::string> MetricCache::take_changed(Time now) {
  for (auto& [metric, cached] : entries_) {
    if (cached.expires > now) continue;
    cached = {.error = cached.error.empty() ? "its values have expired" : cached.error};
    changed_.insert(metric);
  }
  return std::exchange(changed_, {});
}

Time MetricCache::next_deadline() const {
  Time deadline = kNever;
  for (const auto& [metric, cached] : entries_) deadline = std::min(deadline, cached.expires);
  return deadline;
}

}  // namespace muster::cache
