#include "scheduler/controllers/telemetry_policy_controller.h"

#include <algorithm>

namespace muster::controllers {
namespace {

constexpr Duration kPolicyPause = std::chrono::seconds(2);
constexpr Duration kPolicyPauseAfterRefusal = std::chrono::minutes(1);

}  // namespace

void TelemetryPolicyController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const std::string& node : changes.telemetry.relabelled) nodes_.add(node, now);
  if (!writes_status_) return;
  for (const std::string& key : changes.telemetry.evaluated) policies_.add(key, now);
}

std::optional<Write> TelemetryPolicyController::next_write(Time now) {
  while (const std::optional<std::string> node = nodes_.pop(now)) {
    std::optional<dialects::LabelNode> change = label_write(*node);
    if (!change) continue;
    nodes_.pause(*node, now + kPolicyPause);
    return Write{std::move(*change)};
  }
  while (const std::optional<std::string> key = policies_.pop(now)) {
    std::optional<dialects::SetPolicyStatus> change = status_write(*key);
    if (!change) continue;
    policies_.pause(*key, now + kPolicyPause);
    return Write{std::move(*change)};
  }
  return std::nullopt;
}

void TelemetryPolicyController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind != Outcome::Kind::Refused) return;
  (std::holds_alternative<dialects::LabelNode>(write.action) ? nodes_ : policies_)
      .pause(dialects::object_of(write.action).key(), now + kPolicyPauseAfterRefusal);
}

// A policy's label may have the same key as a label of the site's own, which must not be changed.
std::optional<dialects::LabelNode> TelemetryPolicyController::label_write(
    const std::string& name) const {
  const engine::NodeId id = engine_.ledger().find_node(name);
  if (id == engine::kNone || !engine_.ledger().exists(id)) return std::nullopt;
  const Labels& present = engine_.ledger().node(id).labels;
  const cache::WrittenLabels& all = cache_.telemetry().written();
  const std::vector<std::string> written =
      all.contains(name) ? all.at(name) : std::vector<std::string>();
  dialects::LabelNode change{{.name = name}};
  bool differs = false;
  for (const auto& [key, value] : cache_.telemetry().labels_for(name)) {
    const std::string* own = present.find(key);
    const bool is_written = std::ranges::count(written, key) > 0;
    if (own && *own != value && !is_written && !key.starts_with(dialects::kLabelingPrefix))
      continue;
    differs |= !is_written || !own || *own != value;
    change.labels[key] = value;
  }
  std::ranges::remove_copy_if(written, std::back_inserter(change.removed),
                              [&](const std::string& key) { return change.labels.contains(key); });
  return differs || !change.removed.empty() ? std::optional(std::move(change)) : std::nullopt;
}

std::optional<dialects::SetPolicyStatus> TelemetryPolicyController::status_write(
    const std::string& key) const {
  const auto entry = cache_.telemetry().policies().find(key);
  if (entry == cache_.telemetry().policies().end() ||
      entry->second.status() == entry->second.policy().status)
    return std::nullopt;
  return dialects::SetPolicyStatus{entry->second.policy().metadata, entry->second.status()};
}

}  // namespace muster::controllers
