#include "scheduler/controllers/autoscaling/scale_down_controller.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/controllers/autoscaling/drainability.h"
#include "scheduler/status/words.h"

namespace muster::controllers::autoscaling {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenPlans = 10s;
constexpr Duration kTimeForLastBinds = 5s;
constexpr Duration kBetweenTries = 5s;
constexpr Duration kLongestDrain = 15min;

}  // namespace

void ScaleDownController::plan_soon(Time now) {
  const Duration pause = std::min(kBetweenPlans, context_.settings.idle_time);
  plan_at_ = std::min(plan_at_, std::max(now, planned_ + pause));
}

void ScaleDownController::mark_dirty(Time now) {
  plan_soon(now);
  drain_at_ = now;
  next_checkpoint_ = kNever;
}

void ScaleDownController::on_decisions(Time now) {
  const uint64_t changes = context_.engine.ledger().changes();
  if (std::exchange(ledger_changes_, changes) == changes) return;
  plan_soon(now);
  if (!drains_.empty()) drain_at_ = std::min(drain_at_, now + 1s);
}

std::optional<Write> ScaleDownController::next_write(Time now) {
  if (plan_at_ <= now) plan(now);
  if (drain_at_ <= now && writes_.empty()) drain_all(now);
  return pop_write(writes_);
}

void ScaleDownController::plan(Time now) {
  planned_ = now;
  plan_at_ = kNever;
  if (context_.engine.brake().pauses().scaling) return unneeded_since_.clear();
  std::vector<engine::ScaleDownCandidates> surpluses;
  std::vector<Duration> idle_times;
  for (const auto& [key, group] : groups_) {
    const auto& options = group.object().options;
    engine::ScaleDownCandidates scale_down_candidates{
        {},
        group.max_decrease(),
        options.utilization_threshold.value_or(context_.settings.min_utilization),
        options.gpu_utilization_threshold.value_or(context_.settings.min_utilization)};
    for (const auto& [node, instance] : group.members()) {
      const bool is_leaving = drains_.contains(node);
      scale_down_candidates.max_removed -= static_cast<int>(is_leaving);
      if (!is_leaving && !instance.is_fixed &&
          !context_.cache.scaling_objects().node(node)->markers.is_scale_down_disabled)
        scale_down_candidates.nodes.push_back(node);
    }
    surpluses.push_back(std::move(scale_down_candidates));
    idle_times.push_back(options.idle_time.value_or(context_.settings.idle_time));
  }
  // The pods of one round of drains must be placed before the next round counts on free capacity.
  const bool is_moving =
      std::ranges::any_of(drains_, [](const auto& one) { return !one.second.pods.empty(); });
  const std::map<std::string, Time> before = std::exchange(unneeded_since_, {});
  Drainability drainability(context_, now);
  const auto may_move = [&](engine::NodeId node, std::span<const engine::PodToMove> pods) {
    return drainability.allows(node, pods);
  };
  for (engine::RemovableNode& removable_node :
       context_.engine.removable_nodes(surpluses, may_move)) {
    const Time since = before.contains(removable_node.node) ? before.at(removable_node.node) : now;
    const Time due = since + idle_times[removable_node.group];
    const Amount eviction_cost = context_.engine.eviction_cost(removable_node.pods);
    if (!removable_node.pods.empty() && !context_.engine.brake().allows_eviction(eviction_cost))
      continue;
    if (due <= now && (removable_node.pods.empty() || !is_moving)) {
      context_.engine.count_eviction(eviction_cost, now);
      drains_[removable_node.node] = {std::move(removable_node.pods), now + kLongestDrain};
      drain_at_ = now;
    } else {
      unneeded_since_[removable_node.node] = since;
      plan_at_ = std::min(plan_at_, due > now ? due : now + kBetweenPlans);
    }
  }
  plan_at_ = std::min(plan_at_, drainability.next_protection_expiry());
  next_checkpoint_ = drainability.next_checkpoint();
  ledger_changes_ = context_.engine.ledger().changes();
}

void ScaleDownController::drain_all(Time now) {
  drain_at_ = kNever;
  std::map<std::string, Drain> before = std::exchange(drains_, {});
  for (auto& [key, group] : groups_) {
    std::vector<const NodeGroupState::Member*> empty;
    for (const NodeGroupState::Member& member : group.members()) {
      const cache::ScalingObjects::NodeEntry& node =
          *context_.cache.scaling_objects().node(member.node);
      const auto known = before.find(member.node);
      const bool is_marked = node.markers.leaving_at.has_value();
      if (!is_marked && (known == before.end() || known->second.is_cancelled)) continue;
      // A node that has the taint but no drain was tainted before a restart.
      Drain& drain = drains_[member.node] =
          known == before.end() ? Drain{.deadline = now + kLongestDrain} : std::move(known->second);
      if (advance(node, drain, now)) empty.push_back(&member);
    }
    if (!empty.empty()) remove_nodes(group, std::move(empty), now);
  }
}

bool ScaleDownController::advance(const cache::ScalingObjects::NodeEntry& node, Drain& drain,
                                  Time now) {
  const engine::Ledger& ledger = context_.engine.ledger();
  const bool is_marked = node.markers.leaving_at.has_value();
  if (is_marked && drain.tainted_at == kNever)
    drain = {std::move(drain.pods), drain.deadline, now, now, drain.is_cancelled};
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
  if (drain.is_cancelled || !is_marked) {
    send(drain,
         drain.is_cancelled == is_marked
             ? std::vector<Write>{{dialects::ToggleScaleDownTaint{node.metadata, node.markers}}}
             : std::vector<Write>(),
         now);
    return false;
  }
  const Time settled = drain.tainted_at + kTimeForLastBinds;
  drain_at_ = std::min(drain_at_, settled > now ? settled : drain.deadline);
  if (settled <= now && !evictions.empty()) send(drain, std::move(evictions), now);
  return settled <= now && is_empty;
}

// A write whose effect does not show in time is sent again.
void ScaleDownController::send(Drain& drain, std::vector<Write> writes, Time now) {
  if (drain.write_at <= now) {
    std::ranges::move(writes, std::back_inserter(writes_));
    drain.write_at = now + kBetweenTries;
  }
  drain_at_ = std::min(drain_at_, drain.write_at);
}

void ScaleDownController::remove_nodes(NodeGroupState& group,
                                       std::vector<const NodeGroupState::Member*> empty, Time now) {
  drain_at_ = std::min(drain_at_, now + kBetweenTries);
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
      fmt::format("gives back {} that no work needs", status::counted(std::ssize(empty), "node")));
  writes_.push_back({std::move(*resize)});
}

}  // namespace muster::controllers::autoscaling
