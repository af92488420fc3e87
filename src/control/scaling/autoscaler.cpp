#include "control/scaling/autoscaler.h"

#include <algorithm>

#include <fmt/format.h>

#include "views/reason.h"
#include "views/words.h"

namespace muster::control::scaling {

void Autoscaler::report(size_t provider,
                        std::optional<std::vector<dialects::NodeGroupObject>> groups) {
  heard_.insert(provider);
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

void Autoscaler::observe(const assembly::Changes& /*changes*/, Time now) {
  const uint64_t revision = context_.cache.fleet().revision();
  is_stale_ |=
      std::exchange(fleet_revision_, revision) != revision || std::min(wake_, idle_wake()) <= now;
  if (is_stale_ && is_informed()) review(now);
}

void Autoscaler::review(Time now) {
  is_stale_ = false;
  Supply supply;
  supplied_.clear();
  for (auto& [key, group] : groups_) {
    group.review(now);
    if (std::optional<NodeGroup> offer = group.offer(now)) {
      supply.groups.push_back(std::move(*offer));
      supplied_.push_back(key);
    }
  }
  for (const auto& [name, pods] : context_.cache.fleet().daemons()) supply.daemons.push_back(pods);
  context_.engine.set_supply(std::move(supply));
  shrinker_.stir(now);
  plan_wakes(now);
}

void Autoscaler::plan_wakes(Time now) {
  resize_due_ = wake_ = idle_wake_ = kNever;
  for (const auto& [key, group] : groups_) {
    resize_due_ = std::min(resize_due_, group.resize_due(now));
    wake_ = std::min(wake_, group.wake(now));
    idle_wake_ = std::min(idle_wake_, group.idle_wake(now));
  }
}

void Autoscaler::follow(const engine::Decisions& decisions, Time now) {
  if (groups_.empty()) return;
  shrinker_.follow(now);
  if (decisions.brake_moved) shrinker_.stir(now);
  const std::vector<engine::Purchase>& purchases = context_.engine.shopping().purchases;
  if (!decisions.has_shopped || purchases.empty()) return;
  for (const engine::Purchase& purchase : purchases) {
    GroupWatch& group = groups_.at(supplied_[purchase.group]);
    group.order(purchase.nodes, now);
    announce(purchase, group);
  }
  review(now);
}

void Autoscaler::announce(const engine::Purchase& purchase, const GroupWatch& group) {
  const assembly::Assembly& first = *context_.cache.assembly(purchase.workloads[0]);
  const int64_t others = std::ssize(purchase.workloads) - 1;
  context_.announcer.inform(
      first, "ScaleUp",
      fmt::format(
          "{}gets {} of {}, {}",
          others == 0 ? "" : fmt::format("with {} ", views::counted(others, "other workload")),
          views::counted(purchase.nodes, "new node"), group.object().title(),
          views::describe(purchase)));
}

std::optional<Write> Autoscaler::next(Time now) {
  if (resize_due_ <= now && !is_paused()) {
    for (auto& [key, group] : groups_) {
      if (std::optional<Resize> resize = group.next_resize(now)) return Write{std::move(*resize)};
    }
    is_stale_ = true;
    plan_wakes(now);
  }
  return shrinker_.next(now);
}

void Autoscaler::finished(const Write& write, const Outcome& outcome, Time now) {
  if (const auto* resize = std::get_if<Resize>(&write.action)) {
    const auto group =
        groups_.find({resize->provider, resize->resizing.kind + '/' + resize->object.key()});
    if (group != groups_.end()) group->second.finished(*resize, outcome, now);
    is_stale_ = true;
  }
}

}  // namespace muster::control::scaling
