#include "scheduler/cache/telemetry/telemetry_policies.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::cache {
namespace {

// Each metric costs one query in every interval, and anybody who can create a policy can name more.
constexpr size_t kMaxMetrics = 256;

bool has_accelerators(const dialects::PodTemplate& spec) {
  return spec.shape->requests.accelerators() > 0 || spec.common->cards ||
         !spec.common->device_claims.empty();
}

}  // namespace

bool TelemetryPolicies::set(const dialects::TelemetryPolicy& policy, bool exists) {
  const std::string key = policy.metadata.key();
  const bool was_cluster_wide = cluster_wide_.erase(key) > 0;
  if (exists) {
    const bool is_trusted =
        std::ranges::count(settings_.telemetry.trusted_namespaces, policy.metadata.ns) > 0;
    if (policies_[key].set(policy, is_trusted)) dirty_.insert(key);
    if (policies_[key].is_cluster_wide()) cluster_wide_.insert(key);
  } else if (const auto former = policies_.extract(key)) {
    for (const auto& [node, labels] : former.mapped().labels()) changes_.relabelled.insert(node);
    engine_.set_node_verdicts(key, std::nullopt);
  }
  changes_.evaluated.insert(key);
  wants_changed_ |= !exists || dirty_.contains(key);
  return was_cluster_wide != cluster_wide_.contains(key);
}

// Chooses the metrics to read. Policies in trusted namespaces come first, and then the oldest.
void TelemetryPolicies::list_wanted(Time now) {
  std::vector<const PolicyState*> order;
  order.reserve(policies_.size());
  for (const auto& [key, state] : policies_) order.push_back(&state);
  std::ranges::stable_sort(order, {}, [](const PolicyState* state) {
    return std::pair(!state->is_trusted(), state->policy().metadata.created);
  });
  std::set<std::string> named;
  wanted_.clear();
  for (const PolicyState* state : order) {
    for (const std::string& metric : state->metrics()) {
      if (!named.insert(metric).second) continue;
      if (wanted_.size() < kMaxMetrics) wanted_.insert(metric);
      if (!wanted_.contains(metric))
        metric_cache_.set({metric, {}, fmt::format("only {} metrics are read", kMaxMetrics), true},
                          now);
    }
  }
  if (!settings_.is_simulated) metric_cache_.keep_only(named);
}

void TelemetryPolicies::set(const dialects::NodeObject& node, bool exists) {
  const std::string& name = node.metadata.name;
  if (settings_.is_simulated)
    metric_cache_.set_simulated(name, exists ? node.metrics : decltype(node.metrics)());
  const bool had_labels = written_.erase(name) > 0;
  if (exists && !node.policy_labels.empty()) written_[name] = node.policy_labels;
  if (exists && (had_labels || written_.contains(name) || !labels_for(name).empty()))
    changes_.relabelled.insert(name);
}

void TelemetryPolicies::set(dialects::MetricReadings readings, Time now) {
  if (wanted_.contains(readings.metric))
    metric_cache_.set(std::move(readings), now + settings_.telemetry.lifetime);
}

TelemetryPolicies::Changes TelemetryPolicies::recompute(Time now) {
  if (std::exchange(wants_changed_, false)) list_wanted(now);
  const std::set<std::string> changed = metric_cache_.take_changed(now);
  const uint64_t revision = engine_.ledger().revision();
  const bool nodes_changed = std::exchange(nodes_revision_, revision) != revision;
  for (auto& [key, state] : policies_) {
    const auto has_changed = [&](const std::string& metric) { return changed.contains(metric); };
    if (!nodes_changed && state.next_deadline() > now && !dirty_.contains(key) &&
        (changed.empty() || std::ranges::none_of(state.metrics(), has_changed)))
      continue;
    engine_.set_node_verdicts(
        key, state.evaluate({metric_cache_, engine_.ledger(), written_, now}, changes_.relabelled));
    changes_.evaluated.insert(key);
  }
  dirty_.clear();
  return std::exchange(changes_, {});
}

Time TelemetryPolicies::next_deadline() const {
  Time deadline = metric_cache_.next_deadline();
  for (const auto& [key, state] : policies_) deadline = std::min(deadline, state.next_deadline());
  return deadline;
}

bool TelemetryPolicies::applies_to(const dialects::PodTemplate& spec) const {
  return spec.labels.find(dialects::kPolicyLabel) ||
         (!cluster_wide_.empty() && has_accelerators(spec));
}

std::vector<std::string> TelemetryPolicies::policies_for(const dialects::Pod& pod) const {
  const dialects::PodTemplate& spec = pod.spec;
  std::vector<std::string> names;
  if (!cluster_wide_.empty() && has_accelerators(spec))
    names.assign(cluster_wide_.begin(), cluster_wide_.end());
  if (const std::string* name = spec.labels.find(dialects::kPolicyLabel)) {
    if (std::string key = pod.metadata.ns + '/' + *name; std::ranges::count(names, key) == 0)
      names.push_back(std::move(key));
  }
  return names;
}

std::map<std::string, std::string> TelemetryPolicies::labels_for(const std::string& node) const {
  std::map<std::string, std::string> labels;
  for (const auto& [name, state] : policies_) {
    const auto held = state.labels().find(node);
    if (held == state.labels().end()) continue;
    for (const auto& [key, label] : held->second) labels.try_emplace(key, label.value);
  }
  return labels;
}

}  // namespace muster::cache
