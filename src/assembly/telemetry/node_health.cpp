#include "assembly/telemetry/node_health.h"

#include <algorithm>

namespace muster::assembly {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 2> kNotices = {
    "aws-node-termination-handler/spot-itn", "cloud.google.com/impending-node-termination"};
constexpr size_t kFailuresToSetAside = 3;
constexpr Duration kStartUp = 30s;
constexpr Duration kFailureWindow = 15min;
constexpr Duration kTimeAside = 30min;
// Users' broken jobs look the same, so they must not be able to take out more than one node in ten.
constexpr size_t kNodesPerOneAside = 10;

}  // namespace

void NodeHealth::furnish(Node& node) {
  doomed_.erase(node.name);
  draining_.erase(node.name);
  const auto is_notice = [](const Taint& taint) {
    return std::ranges::count(kNotices, taint.key) > 0;
  };
  if (std::ranges::any_of(node.taints, is_notice)) doomed_.insert(node.name);
  if (node.devices && std::ranges::any_of(node.devices->all, &Device::is_draining))
    draining_.insert(node.name);
  const Taint aside{std::string(kSetAsideTaint)};
  std::erase(node.taints, aside);
  if (set_aside_.due(node.name) != kNever) node.taints.push_back(aside);
}

void NodeHealth::forget(const std::string& node) {
  doomed_.erase(node);
  draining_.erase(node);
  failures_.erase(node);
}

// A refusal for lack of room is a race between schedulers, and no fault of the node.
void NodeHealth::note_change(const PodRecord& record, const dialects::Pod& after) {
  const dialects::Pod& before = record.pod;
  if (!record.steered || !before.live() || !after.bound()) return;
  if (after.phase == dialects::Phase::Succeeded) failures_.erase(after.spec.node);
  if (after.phase != dialects::Phase::Failed || after.disrupted || after.metadata.deleting ||
      after.outgrew_node)
    return;
  const bool has_run = before.ready && after.started != kNever;
  fresh_.push_back(
      {after.spec.node, record.home->identity->key(), has_run ? after.started : kNever});
}

std::set<std::string> NodeHealth::settle(size_t nodes, Time now) {
  std::set<std::string> changed;
  while (const std::optional<std::string> node = set_aside_.take_due(now)) {
    changed.insert(*node);
    --set_aside_count_;
  }
  for (const auto& [node, owner, started] : std::exchange(fresh_, {})) {
    if (started != kNever && started + kStartUp < now) continue;
    std::map<std::string, Time>& failures = failures_[node];
    failures[owner] = now;
    std::erase_if(failures, [&](const auto& entry) { return entry.second + kFailureWindow < now; });
    const bool may_spare_it =
        nodes > 1 && set_aside_count_ < std::max<size_t>(1, nodes / kNodesPerOneAside);
    if (failures.size() < kFailuresToSetAside || !may_spare_it || set_aside_.due(node) != kNever)
      continue;
    failures_.erase(node);
    set_aside_.set(node, now + kTimeAside);
    ++set_aside_count_;
    changed.insert(node);
  }
  return changed;
}

}  // namespace muster::assembly
