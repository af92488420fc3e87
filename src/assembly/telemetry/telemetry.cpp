#include "assembly/telemetry/telemetry.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

// Each is a query in every interval, and anybody who can make a policy can ask for more.
constexpr size_t kMaxMetrics = 256;

bool has_accelerators(const dialects::PodTemplate& spec) {
  return spec.shape->requests.accelerators() > 0 || spec.common->cards ||
         !spec.common->device_claims.empty();
}

}  // namespace

bool Telemetry::set(const dialects::TelemetryPolicy& policy, bool exists) {
  const std::string key = policy.metadata.key();
  const bool was_cluster_wide = cluster_wide_.erase(key) > 0;
  if (exists) {
    const bool is_trusted =
        std::ranges::count(settings_.telemetry.trusted_namespaces, policy.metadata.space) > 0;
    if (policies_[key].set(policy, is_trusted)) to_review_.insert(key);
    if (policies_[key].is_cluster_wide()) cluster_wide_.insert(key);
  } else if (const auto former = policies_.extract(key)) {
    for (const auto& [node, labels] : former.mapped().labels()) news_.relabelled.insert(node);
    engine_.set_advice(key, std::nullopt);
  }
  news_.reviewed.insert(key);
  wants_changed_ |= !exists || to_review_.contains(key);
  return was_cluster_wide != cluster_wide_.contains(key);
}

// The administrator's policies come first, and then the oldest.
void Telemetry::list_wanted(Time now) {
  std::vector<const PolicyWatch*> order;
  order.reserve(policies_.size());
  for (const auto& [key, watch] : policies_) order.push_back(&watch);
  std::ranges::stable_sort(order, {}, [](const PolicyWatch* watch) {
    return std::pair(!watch->is_trusted(), watch->policy().metadata.created);
  });
  std::set<std::string> named;
  wanted_.clear();
  for (const PolicyWatch* watch : order) {
    for (const std::string& metric : watch->metrics()) {
      if (!named.insert(metric).second) continue;
      if (wanted_.size() < kMaxMetrics) wanted_.insert(metric);
      if (!wanted_.contains(metric))
        gauges_.set({metric, {}, fmt::format("only {} metrics are read", kMaxMetrics), true}, now);
    }
  }
  if (!settings_.is_simulated) gauges_.keep_only(named);
}

void Telemetry::set(const dialects::NodeObject& node, bool exists) {
  const std::string& name = node.metadata.name;
  if (settings_.is_simulated) gauges_.state(name, exists ? node.metrics : decltype(node.metrics)());
  const bool had_labels = written_.erase(name) > 0;
  if (exists && !node.policy_labels.empty()) written_[name] = node.policy_labels;
  if (exists && (had_labels || written_.contains(name) || !labels_for(name).empty()))
    news_.relabelled.insert(name);
}

void Telemetry::set(dialects::Readings readings, Time now) {
  if (wanted_.contains(readings.metric))
    gauges_.set(std::move(readings), now + settings_.telemetry.lifetime);
}

Telemetry::News Telemetry::settle(Time now) {
  if (std::exchange(wants_changed_, false)) list_wanted(now);
  const std::set<std::string> changed = gauges_.take_changed(now);
  const uint64_t revision = engine_.ledger().revision();
  const bool nodes_changed = std::exchange(nodes_revision_, revision) != revision;
  for (auto& [key, watch] : policies_) {
    const auto has_changed = [&](const std::string& metric) { return changed.contains(metric); };
    if (!nodes_changed && watch.wake() > now && !to_review_.contains(key) &&
        (changed.empty() || std::ranges::none_of(watch.metrics(), has_changed)))
      continue;
    engine_.set_advice(key,
                       watch.review({gauges_, engine_.ledger(), written_, now}, news_.relabelled));
    news_.reviewed.insert(key);
  }
  to_review_.clear();
  return std::exchange(news_, {});
}

Time Telemetry::wake() const {
  Time wake = gauges_.wake();
  for (const auto& [key, watch] : policies_) wake = std::min(wake, watch.wake());
  return wake;
}

bool Telemetry::concerns(const dialects::PodTemplate& spec) const {
  return spec.labels.find(dialects::kPolicyLabel) ||
         (!cluster_wide_.empty() && has_accelerators(spec));
}

std::vector<std::string> Telemetry::advice_for(const dialects::Pod& pod) const {
  const dialects::PodTemplate& spec = pod.spec;
  std::vector<std::string> names;
  if (!cluster_wide_.empty() && has_accelerators(spec))
    names.assign(cluster_wide_.begin(), cluster_wide_.end());
  if (const std::string* name = spec.labels.find(dialects::kPolicyLabel)) {
    if (std::string key = pod.metadata.space + '/' + *name; std::ranges::count(names, key) == 0)
      names.push_back(std::move(key));
  }
  return names;
}

std::map<std::string, std::string> Telemetry::labels_for(const std::string& node) const {
  std::map<std::string, std::string> labels;
  for (const auto& [name, watch] : policies_) {
    const auto held = watch.labels().find(node);
    if (held == watch.labels().end()) continue;
    for (const auto& [key, label] : held->second) labels.try_emplace(key, label.value);
  }
  return labels;
}

}  // namespace muster::assembly
