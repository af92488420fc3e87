#include "scheduler/cache/health/node_health.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace muster::cache {
namespace {

constexpr std::array<std::string_view, 2> kSpotNotices = {
    "aws-node-termination-handler/spot-itn", "cloud.google.com/impending-node-termination"};
// A node that becomes ready this soon after its creation has only booted, and was not repaired.
constexpr Duration kLongestBoot = std::chrono::minutes(15);

}  // namespace

bool NodeHealth::set(dialects::NodeObject& object) {
  Node& node = object.node;
  const dialects::NodeConditions& conditions = object.conditions;
  NodeState& state = nodes_[node.name];
  const bool has_changed = sync_readiness(object);
  sync_repair_time(object, state);
  sync_notice(object);
  if (!conditions.fault.empty())
    node.taints.push_back({std::string(kUnhealthyTaint), conditions.fault});
  node.awaits_maintenance = conditions.awaits_maintenance;

  // A node offers no accelerators at all while its device plugin restarts, and its pods keep
  // running. So only a partial loss counts as degraded.
  const Amount offered = node.allocatable.accelerators();
  state.accelerators = std::max({state.accelerators, object.accelerator_capacity, offered});
  degraded_.erase(node.name);
  if (offered > 0 && offered < state.accelerators) degraded_.insert(node.name);

  const Time until = conditions.set_aside_until;
  set_aside_.set(node.name, until == Time{} ? kNever : until);
  set_aside_expired_.erase(node.name);
  return has_changed;
}

bool NodeHealth::sync_readiness(const dialects::NodeObject& object) {
  const std::string& name = object.node.name;
  if (std::ranges::none_of(object.node.taints, &Taint::says_not_ready))
    return not_ready_.erase(name) > 0;
  const bool has_failed = not_ready_.try_emplace(name, object.conditions.not_ready_since).second;
  if (has_failed) undated_.insert(name);
  return has_failed;
}

// For a node that is seen for the first time, only the Ready condition's transition time can show a
// repair.
void NodeHealth::sync_repair_time(const dialects::NodeObject& object, NodeState& state) {
  const bool is_unhealthy =
      not_ready_.contains(object.node.name) || !object.conditions.fault.empty();
  const bool was_unhealthy = std::exchange(state.is_unhealthy, is_unhealthy);
  if (is_unhealthy) return;
  const bool was_healthy = std::exchange(state.was_healthy, true);
  const Time ready = object.conditions.ready_since;
  const bool has_booted = ready < object.metadata.created + kLongestBoot;
  if (was_unhealthy ? !was_healthy && has_booted : was_healthy || has_booted || ready == kNever)
    return;
  state.repaired = was_unhealthy ? kNever : ready;
  undated_.insert(object.node.name);
}

void NodeHealth::sync_notice(const dialects::NodeObject& object) {
  const std::string& name = object.node.name;
  const auto is_spot_notice = [](const Taint& taint) {
    return std::ranges::count(kSpotNotices, taint.key) > 0;
  };
  notices_.erase(name);
  if (std::ranges::any_of(object.node.taints, is_spot_notice)) {
    notices_[name] = {name + " is about to be taken back"};
  } else if (!object.conditions.fault.empty()) {
    notices_[name] = {fmt::format("{} has the condition {}", name, object.conditions.fault)};
  } else if (object.conditions.awaits_maintenance) {
    notices_[name] = {"maintenance is planned for " + name, false};
  }
}

void NodeHealth::forget(const std::string& node) {
  nodes_.erase(node);
  not_ready_.erase(node);
  notices_.erase(node);
  set_aside_.erase(node);
  for (std::set<std::string>* nodes : {&undated_, &degraded_, &draining_, &set_aside_expired_})
    nodes->erase(node);
}

void NodeHealth::decorate_node(Node& node) {
  draining_.erase(node.name);
  if (node.devices && std::ranges::any_of(node.devices->all, &Device::is_draining))
    draining_.insert(node.name);
  if (!undated_.contains(node.name)) node.repaired = nodes_[node.name].repaired;
  const Taint aside{std::string(kSetAsideTaint)};
  std::erase(node.taints, aside);
  if (is_set_aside(node.name)) node.taints.push_back(aside);
}

std::set<std::string> NodeHealth::recompute(Time now) {
  std::set<std::string> changed;
  while (const std::optional<std::string> node = set_aside_.take_due(now)) changed.insert(*node);
  set_aside_expired_.insert(changed.begin(), changed.end());
  for (const std::string& node : std::exchange(undated_, {})) {
    if (const auto since = not_ready_.find(node); since != not_ready_.end())
      since->second = std::min(since->second, now);
    Time& repaired = nodes_[node].repaired;
    repaired = std::min(repaired, now);
    changed.insert(node);
  }
  return changed;
}

Time NodeHealth::not_ready_since(const std::string& node) const {
  const auto known = not_ready_.find(node);
  return known == not_ready_.end() ? kNever : known->second;
}

// Kubernetes' node controller slows its own evictions at the same threshold.
bool NodeHealth::is_outage() const {
  constexpr int64_t kPercent = 55;
  const int64_t down = std::ssize(not_ready_);
  return down == nodes() || (down > 2 && 100 * down >= kPercent * nodes());
}

}  // namespace muster::cache
