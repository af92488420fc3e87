#include "scheduler/controllers/autoscaling/autoscaler.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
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
  is_stale_ |= objects_revision_ != context_.cache.scaling_objects().revision() ||
               std::min(sync_due_, next_idle_deadline()) <= now;
  if (is_stale_ && has_synced()) sync(now);
}

// A node that no group has yet can only join one that awaits nodes, and such a group always syncs.
void Autoscaler::mark_changed_groups() {
  const cache::ScalingObjects& objects = context_.cache.scaling_objects();
  const uint64_t seen = std::exchange(objects_revision_, objects.revision());
  if (seen == objects_revision_) return;
  const bool concerns_all = seen < objects.shared_revision();
  const std::span names = objects.nodes_changed_since(std::max(seen, objects.shared_revision()));
  const absl::flat_hash_set<std::string_view> changed(names.begin(), names.end());
  const auto has_changed = [&](const NodeGroupState::Member& member) {
    return changed.contains(member.node);
  };
  for (auto& [key, group] : groups_) {
    if (concerns_all || std::ranges::any_of(group.members(), has_changed)) group.mark_stale();
  }
}

void Autoscaler::sync(Time now) {
  is_stale_ = false;
  mark_changed_groups();
  NodeGroups node_groups;
  engine_order_.clear();
  for (auto& [key, group] : groups_) {
    group.sync(now);
    if (const std::optional<NodeGroup>& node_group = group.node_group()) {
      node_groups.groups.push_back(*node_group);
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
