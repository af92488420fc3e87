#include "scheduler/controllers/autoscaling/scale_down_controller.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/controllers/autoscaling/drainability.h"

namespace muster::controllers::autoscaling {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPlanInterval = 10s;
// A plan reads every node, so a large cluster plans less often: each 30 s with 5,000 nodes.
constexpr Duration kPlanIntervalPerNode = 6ms;
constexpr Duration kTimeForLastBinds = 5s;
constexpr Duration kDrainRetryInterval = 5s;
constexpr Duration kDrainTimeout = 15min;

}  // namespace

ScaleDownController::ScaleDownController(const AutoscalingContext& context, NodeGroupStates& groups)
    : context_(context), groups_(groups), expectations_(kDrainRetryInterval) {}

void ScaleDownController::mark_dirty(Time now) {
  const auto nodes = static_cast<int64_t>(context_.engine.ledger().node_limit());
  plan_timer_.set_min_interval(
      std::min(std::max(kPlanInterval, kPlanIntervalPerNode * nodes), context_.settings.idle_time));
  plan_timer_.request(now);
  drain_timer_.request_at(now);
  next_checkpoint_ = kNever;
}

void ScaleDownController::on_decisions(Time now) {
  const uint64_t changes = context_.engine.ledger().changes();
  if (std::exchange(ledger_changes_, changes) == changes) return;
  plan_timer_.request(now);
  if (!drains_.empty()) drain_timer_.request_at(now + 1s);
}

std::optional<Write> ScaleDownController::next_write(Time now) {
  if (plan_timer_.take_due(now)) plan(now);
  if (writes_.empty() && drain_timer_.take_due(now)) drain_all(now);
  return pop_write(writes_);
}

engine::ScaleDownCandidates ScaleDownController::candidates_of(const NodeGroupState& group) const {
  const auto& options = group.object().options;
  engine::ScaleDownCandidates candidates{
      {},
      group.max_decrease(),
      options.utilization_threshold.value_or(context_.settings.min_utilization),
      options.gpu_utilization_threshold.value_or(context_.settings.min_utilization)};
  for (const auto& [node, instance] : group.members()) {
    const bool is_leaving = drains_.contains(node);
    candidates.max_removed -= static_cast<int>(is_leaving);
    if (!is_leaving && !instance.is_fixed &&
        !context_.cache.scaling_objects().node(node)->markers.is_scale_down_disabled)
      candidates.nodes.push_back(node);
  }
  return candidates;
}

void ScaleDownController::plan(Time now) {
  if (context_.engine.brake().pauses().scaling) return unneeded_since_.clear();
  std::vector<engine::ScaleDownCandidates> candidates;
  std::vector<Duration> idle_times;
  for (const auto& [key, group] : groups_) {
    candidates.push_back(candidates_of(group));
    idle_times.push_back(group.object().options.idle_time.value_or(context_.settings.idle_time));
  }
  // The pods of one round of drains must be placed before the next round counts on free capacity.
  const bool is_moving =
      std::ranges::any_of(drains_, [](const auto& one) { return !one.second.pods.empty(); });
  const std::map<std::string, Time> before = std::exchange(unneeded_since_, {});
  Drainability drainability(context_, now);
  const auto may_move = [&](engine::NodeId node, std::span<const engine::PodToMove> pods) {
    return drainability.allows(node, pods);
  };
  for (engine::RemovableNode& removable : context_.engine.removable_nodes(candidates, may_move)) {
    const Time since = before.contains(removable.node) ? before.at(removable.node) : now;
    const Time due = since + idle_times[removable.group];
    const Amount eviction_cost = context_.engine.eviction_cost(removable.pods);
    if (!removable.pods.empty() && !context_.engine.brake().allows_eviction(eviction_cost))
      continue;
    if (due <= now && (removable.pods.empty() || !is_moving)) {
      context_.engine.count_eviction(eviction_cost, now);
      drains_[removable.node] = {std::move(removable.pods), now + kDrainTimeout};
      expectations_.erase(removable.node);
      drain_timer_.request_at(now);
    } else {
      unneeded_since_[removable.node] = since;
      plan_timer_.request_at(due > now ? due : now + kPlanInterval);
    }
  }
  plan_timer_.request_at(drainability.next_protection_expiry());
  next_checkpoint_ = drainability.next_checkpoint();
  ledger_changes_ = context_.engine.ledger().changes();
}

void ScaleDownController::drain_all(Time now) {
  expectations_.erase_expired(now);
  std::map<std::string, Drain> before = std::exchange(drains_, {});
  for (auto& [key, group] : groups_) {
    std::vector<const NodeGroupState::Member*> empty;
    for (const NodeGroupState::Member& member : group.members()) {
      const cache::ScalingObjects::NodeEntry& node =
          *context_.cache.scaling_objects().node(member.node);
      const auto known = before.find(member.node);
      const bool is_tainted = node.markers.leaving_at.has_value();
      if (!is_tainted && (known == before.end() || known->second.is_cancelled)) continue;
      // A node that has the taint but no drain was tainted before a restart.
      Drain& drain = drains_[member.node] =
          known == before.end() ? Drain{.deadline = now + kDrainTimeout} : std::move(known->second);
      if (advance(node, drain, now)) empty.push_back(&member);
    }
    if (!empty.empty()) remove_nodes(group, std::move(empty), now);
  }
}

bool ScaleDownController::advance(const cache::ScalingObjects::NodeEntry& node, Drain& drain,
                                  Time now) {
  const engine::Ledger& ledger = context_.engine.ledger();
  const bool is_tainted = node.markers.leaving_at.has_value();
  if (is_tainted && drain.tainted_at == kNever) {
    drain.tainted_at = now;
    expectations_.erase(node.metadata.name);
  }
  std::vector<Write> evictions;
  bool is_empty = true;
  for (const engine::SlotId id : ledger.slots_on(ledger.find_node(node.metadata.name))) {
    const engine::Slot& slot = ledger.slot(id);
    is_empty &= slot.permanent;
    if (slot.permanent || slot.leaving) continue;
    const cache::PodRecord* record = context_.cache.pod(slot.pod);
    drain.is_cancelled |= !record || std::ranges::count(drain.pods, slot.pod) == 0 ||
                          record->pod.do_not_disrupt_until() > now;
    if (record)
      evictions.push_back({dialects::Evict{record->pod.metadata, "EvictionByEvictionAPI",
                                           "was moved, as its node is removed", true, true}});
  }
  const Pauses& pauses = context_.engine.brake().pauses();
  drain.is_cancelled |= drain.deadline <= now || node.markers.is_scale_down_disabled ||
                        pauses.scaling || (pauses.evictions && !evictions.empty());
  if (drain.is_cancelled || !is_tainted) {
    send(node.metadata.name,
         drain.is_cancelled == is_tainted
             ? std::vector<Write>{{dialects::ToggleScaleDownTaint{node.metadata, node.markers}}}
             : std::vector<Write>(),
         now);
    return false;
  }
  const Time settled = drain.tainted_at + kTimeForLastBinds;
  drain_timer_.request_at(settled > now ? settled : drain.deadline);
  if (settled <= now && !evictions.empty()) send(node.metadata.name, std::move(evictions), now);
  return settled <= now && is_empty;
}

// A write whose effect does not show in time is sent again.
void ScaleDownController::send(const std::string& node, std::vector<Write> writes, Time now) {
  if (expectations_.try_expect(node, now)) std::ranges::move(writes, std::back_inserter(writes_));
  drain_timer_.request_at(expectations_.deadline(node));
}

void ScaleDownController::remove_nodes(NodeGroupState& group,
                                       std::vector<const NodeGroupState::Member*> empty, Time now) {
  drain_timer_.request_at(now + kDrainRetryInterval);
  empty.resize(std::min<size_t>(empty.size(), std::max(0, group.max_decrease())));
  std::vector<dialects::Instance> leaving;
  for (const NodeGroupState::Member* member : empty) {
    leaving.push_back(member->instance);
    leaving.back().node = member->node;
  }
  std::optional<dialects::ResizeNodeGroup> resize = group.remove_instances(std::move(leaving), now);
  if (!resize) return;
  group.record_event(
      false, "ScaleDown",
      fmt::format("gives back {} that no work needs", formats::counted(std::ssize(empty), "node")));
  writes_.push_back({std::move(*resize)});
}

}  // namespace muster::controllers::autoscaling
