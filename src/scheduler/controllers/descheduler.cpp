#include "scheduler/controllers/descheduler.h"

#include <algorithm>

#include <fmt/format.h>

#include "formats/text.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"

namespace muster::controllers {
namespace {

using cache::PodRecord;

// A PodDisruptionBudget may come to allow an eviction without any change that triggers a sync.
constexpr Duration kDeschedulerResyncPeriod = std::chrono::seconds(30);

bool is_on_draining_card(const engine::Slot& slot, const Node& node) {
  return slot.allocations && std::ranges::any_of(node.devices->all, [&](const Device& card) {
           return card.is_draining &&
                  std::ranges::count(*slot.allocations, card.name, &DeviceAllocation::device) > 0;
         });
}

// Only the kubelet knows which of a device plugin's GPUs a pod has. But a pod that has more GPUs
// than are still healthy must have an unhealthy one.
bool has_more_than_offered(const engine::Slot& slot, const Node& node) {
  return std::ranges::any_of(slot.shape().requests, [&](const Resources::Entry& asked) {
    const Amount offered = node.allocatable[asked.name];
    return is_accelerator(asked.name) && offered > 0 && asked.amount > offered;
  });
}

bool must_leave_node(const engine::Slot& slot, const Node& node) {
  return node.awaits_maintenance || slot.shape().node_rules.untolerated_taint(node) != nullptr;
}

}  // namespace

void Descheduler::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    on_unhealthy_devices_.erase(id);
    if (record && record->running() && record->pod.has_unhealthy_device)
      on_unhealthy_devices_.insert(id);
  }
  const bool has_changed = std::exchange(capacity_revision_, engine_.capacity_revision()) !=
                               engine_.capacity_revision() ||
                           !changes.touched.empty() || !changes.telemetry.evaluated.empty() ||
                           now >= sync_timer_.last_sync() + kDeschedulerResyncPeriod;
  if (has_changed && has_unhealthy_hardware()) sync_timer_.request(now);
}

bool Descheduler::has_unhealthy_hardware() const {
  const cache::NodeHealth& health = cache_.node_health();
  return !health.notices().empty() || !health.draining().empty() || !health.degraded().empty() ||
         !on_unhealthy_devices_.empty() ||
         std::ranges::any_of(cache_.telemetry().policies(), [](const auto& entry) {
           return !entry.second.nodes_to_drain().empty();
         });
}

// Returns null if the pod must stay. A pod without an owner stays, as nothing would recreate it.
Descheduler::Migration* Descheduler::add_pod(Migrations& migrations, PodId pod,
                                             const Migration& why) const {
  const PodRecord* record = cache_.pod(pod);
  if (!record || !record->is_managed || !record->running() || !record->pod.owner ||
      record->pod.is_node_local() || engine_.eviction(record->entry->id))
    return nullptr;
  if (!why.is_urgent && record->pod.do_not_disrupt_until() > sync_timer_.last_sync())
    return nullptr;
  Migration& migration = migrations.try_emplace(record->entry->id, why).first->second;
  if (std::ranges::count(migration.pods, pod) == 0) migration.pods.push_back(pod);
  migration.is_urgent |= why.is_urgent;
  return &migration;
}

void Descheduler::add_node(Migrations& migrations, const std::string& node, const Migration& why,
                           SlotFilter concerns) const {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    if (concerns(ledger.slot(slot), ledger.node(id)))
      add_pod(migrations, ledger.slot(slot).pod, why);
  }
}

void Descheduler::add_device_migrations(Migrations& migrations) const {
  for (const PodId id : on_unhealthy_devices_) {
    const dialects::Pod& pod = cache_.pod(id)->pod;
    Migration* migration =
        add_pod(migrations, id, {{}, "its device on " + pod.spec.node + " is unhealthy", true});
    // A DRA driver goes on offering an unhealthy device, whereas a device plugin withdraws it.
    if (migration && engine_.devices_of(id)) migration->excluded_nodes.push_back(pod.spec.node);
  }
  for (const std::string& node : cache_.node_health().degraded())
    add_node(migrations, node, {{}, "its device on " + node + " is unhealthy", true},
             has_more_than_offered);
  for (const std::string& node : cache_.node_health().draining())
    add_node(migrations, node, {{}, "its card on " + node + " is being drained"},
             is_on_draining_card);
}

Descheduler::Migrations Descheduler::list_migrations() const {
  Migrations migrations;
  for (const auto& [node, notice] : cache_.node_health().notices())
    add_node(migrations, node, {{}, notice.cause, notice.is_urgent}, must_leave_node);
  for (const auto& [key, policy] : cache_.telemetry().policies()) {
    const auto follows_policy = [&name = key](const engine::Slot& slot, const Node& /*node*/) {
      return std::ranges::count(slot.shape().node_rules.verdict_names, name) > 0;
    };
    for (const auto& [node, cause] : policy.nodes_to_drain())
      add_node(migrations, node, {{}, cause}, follows_policy);
  }
  add_device_migrations(migrations);
  return migrations;
}

// Starts at most one migration, so that two never count on the same free capacity.
void Descheduler::sync(Time now) {
  expectations_.erase_expired(now);
  Time next_sync = kNever;
  for (const auto& [id, migration] : list_migrations()) {
    Time allowed = migration.is_urgent ? now : last_migration_ + settings_.telemetry.move_interval;
    if (expectations_.contains(id)) allowed = std::max(allowed, expectations_.deadline(id));
    if (allowed > now) {
      next_sync = std::min(next_sync, allowed);
    } else if (try_migrate(*cache_.workload(id), migration, now)) {
      expectations_.expect(id, now);
      last_migration_ = now;
      return sync_timer_.request(now);
    }
  }
  sync_timer_.request_at(next_sync);
}

bool Descheduler::try_migrate(const cache::WorkloadEntry& entry, const Migration& migration,
                              Time now) {
  const Workload* workload = engine_.workload(entry.id);
  if (!workload || (!workload->evictable && !migration.is_urgent)) return false;
  const engine::Brake& brake = engine_.brake();
  if (entry.owner->survives_evictions(migration.pods.size()) &&
      engine_.can_move(entry.id, {migration.pods, migration.excluded_nodes, migration.is_urgent})) {
    const Amount eviction_cost = engine_.eviction_cost(migration.pods);
    if (!brake.allows_eviction(eviction_cost)) return false;
    engine_.count_eviction(eviction_cost, now);
    const std::string message =
        fmt::format("had {} moved, as {}", formats::counted(std::ssize(migration.pods), "pod"),
                    migration.cause);
    for (const PodId id : migration.pods) {
      writes_.push_back(
          recovery::evict_for_replacement(*cache_.pod(id), dialects::kMovedReason,
                                          entry.key->namespaced_name() + ' ' + message, cache_));
    }
    event_recorder_.warn(entry, "Moved", message);
    return true;
  }
  if (!brake.allows_eviction(engine_.eviction_cost(entry.id)) ||
      !engine_.can_move(entry.id, {{}, migration.excluded_nodes, migration.is_urgent}))
    return false;
  engine_.request_eviction(entry.id, {Eviction::Cause::UnhealthyNode, migration.cause});
  return true;
}

std::optional<Write> Descheduler::next_write(Time now) {
  if (writes_.empty() && sync_timer_.take_due(now)) sync(now);
  return pop_write(writes_);
}

Time Descheduler::next_deadline() const {
  return writes_.empty() ? sync_timer_.next_deadline() : kAtOnce;
}

}  // namespace muster::controllers
