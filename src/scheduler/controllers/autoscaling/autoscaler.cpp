#include "scheduler/controllers/autoscaling/autoscaler.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/status/messages.h"

namespace muster::controllers::autoscaling {

void Autoscaler::set_groups(size_t provider,
                            std::optional<std::vector<dialects::NodeGroupObject>> groups) {
  synced_providers_.insert(provider);
  is_stale_ = true;
  std::set<std::string> listed;
  for (dialects::NodeGroupObject& object :
       groups ? std::span(*groups) : std::span<dialects::NodeGroupObject>()) {
    if (!object.is_scaled) continue;
    const std::string& key = *listed.insert(object.key()).first;
    groups_.try_emplace({provider, key}, context_, provider).first->second.set(std::move(object));
  }
  for (auto& [key, group] : groups_) {
    if (key.first == provider) group.set_reachable(groups.has_value());
  }
  std::erase_if(groups_, [&](const auto& entry) {
    return groups && entry.first.first == provider && !listed.contains(entry.first.second);
  });
}

void Autoscaler::on_changes(const cache::CacheChanges& /*changes*/, Time now) {
  const uint64_t revision = context_.cache.scaling_objects().revision();
  is_stale_ |= std::exchange(objects_revision_, revision) != revision ||
               std::min(sync_due_, next_idle_deadline()) <= now;
  if (is_stale_ && has_synced()) sync(now);
}

void Autoscaler::sync(Time now) {
  is_stale_ = false;
  NodeGroups node_groups;
  engine_order_.clear();
  for (auto& [key, group] : groups_) {
    group.sync(now);
    if (std::optional<NodeGroup> node_group = group.to_node_group(now)) {
      node_groups.groups.push_back(std::move(*node_group));
      engine_order_.push_back(key);
    }
  }
  for (const auto& [name, pods] : context_.cache.scaling_objects().daemons())
    node_groups.daemons.push_back(pods);
  context_.engine.set_node_groups(std::move(node_groups));
  scale_down_.mark_dirty(now);
  update_deadlines(now);
}

void Autoscaler::update_deadlines(Time now) {
  resize_due_ = sync_due_ = idle_deadline_ = kNever;
  for (const auto& [key, group] : groups_) {
    resize_due_ = std::min(resize_due_, group.resize_due(now));
    sync_due_ = std::min(sync_due_, group.next_deadline(now));
    idle_deadline_ = std::min(idle_deadline_, group.next_idle_deadline(now));
  }
}

void Autoscaler::on_decisions(const engine::Decisions& decisions, Time now) {
  if (groups_.empty()) return;
  scale_down_.on_decisions(now);
  if (decisions.brake_changed) scale_down_.mark_dirty(now);
  const std::vector<engine::ScaleUp>& scale_ups = context_.engine.scale_up_plan().scale_ups;
  if (!decisions.has_scale_up_plan || scale_ups.empty()) return;
  for (const engine::ScaleUp& scale_up : scale_ups) {
    NodeGroupState& group = groups_.at(engine_order_[scale_up.group]);
    group.request_nodes(scale_up.nodes, now);
    record_scale_up_event(scale_up, group);
  }
  sync(now);
}

void Autoscaler::record_scale_up_event(const engine::ScaleUp& scale_up,
                                       const NodeGroupState& group) {
  const cache::WorkloadEntry& first = *context_.cache.workload(scale_up.workloads[0]);
  const int64_t others = std::ssize(scale_up.workloads) - 1;
  context_.event_recorder.inform(
      first, "ScaleUp",
      fmt::format(
          "{}gets {} of {}, {}",
          others == 0 ? "" : fmt::format("with {} ", formats::counted(others, "other workload")),
          formats::counted(scale_up.nodes, "new node"), group.object().title(),
          status::describe(scale_up)));
}

std::optional<Write> Autoscaler::next_write(Time now) {
  if (resize_due_ <= now && !is_paused()) {
    for (auto& [key, group] : groups_) {
      if (std::optional<dialects::ResizeNodeGroup> resize = group.next_resize(now))
        return Write{std::move(*resize)};
    }
    is_stale_ = true;
    update_deadlines(now);
  }
  return scale_down_.next_write(now);
}

void Autoscaler::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (const auto* resize = std::get_if<dialects::ResizeNodeGroup>(&write.action)) {
    const auto group =
        groups_.find({resize->provider, resize->change.kind + '/' + resize->object.key()});
    if (group != groups_.end()) group->second.on_outcome(*resize, outcome, now);
    is_stale_ = true;
  }
}

}  // namespace muster::controllers::autoscaling
