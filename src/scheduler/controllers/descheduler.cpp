#include "scheduler/controllers/descheduler.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/controllers/recovery/job_finalizer_controller.h"
#include "scheduler/status/words.h"

namespace muster::controllers {
namespace {

using cache::PodRecord;

constexpr Duration kBetweenLooks = std::chrono::seconds(1);
// A PodDisruptionBudget may come to allow an eviction without any change that triggers a sync.
constexpr Duration kLongestBetweenLooks = std::chrono::seconds(30);
constexpr Duration kTimeToShow = std::chrono::seconds(30);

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

// A framework's operator takes the loss of a pod for a failure.
bool tolerates_pod_loss(const cache::WorkloadEntry& entry, size_t pods) {
  if (const dialects::Job* job = entry.job.get())
    return !job->failure_policy.counts_disruptions() ||
           std::cmp_greater_equal(job->retries_left(), pods);
  return !entry.suspendable();
}

}  // namespace

void Descheduler::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    on_unhealthy_devices_.erase(id);
    if (record && record->running() && record->pod.has_unhealthy_device)
      on_unhealthy_devices_.insert(id);
  }
  const bool has_changed =
      std::exchange(gains_, engine_.capacity_revision()) != engine_.capacity_revision() ||
      !changes.touched.empty() || !changes.telemetry.evaluated.empty() ||
      now >= last_look_ + kLongestBetweenLooks;
  if (has_changed && has_unhealthy_hardware())
    next_look_ = std::min(next_look_, std::max(now, last_look_ + kBetweenLooks));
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
  if (!why.is_urgent && record->pod.do_not_disrupt_until() > last_look_) return nullptr;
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
  for (const auto& [key, watch] : cache_.telemetry().policies()) {
    const auto heeds = [&advice = key](const engine::Slot& slot, const Node& /*node*/) {
      return std::ranges::count(slot.shape().node_rules.verdict_names, advice) > 0;
    };
    for (const auto& [node, cause] : watch.nodes_to_drain())
      add_node(migrations, node, {{}, cause}, heeds);
  }
  add_device_migrations(migrations);
  return migrations;
}

// Starts at most one migration, so that two never count on the same free capacity.
void Descheduler::sync(Time now) {
  next_look_ = kNever;
  last_look_ = now;
  while (moving_.take_due(now)) {
  }
  for (const auto& [id, migration] : list_migrations()) {
    const Time allowed =
        std::max(migration.is_urgent ? now : last_move_ + settings_.telemetry.move_interval,
                 moving_.due(id) == kNever ? now : moving_.due(id));
    if (allowed > now) {
      next_look_ = std::min(next_look_, allowed);
    } else if (try_migrate(*cache_.workload(id), migration, now)) {
      moving_.set(id, now + kTimeToShow);
      last_move_ = now;
      next_look_ = now + kBetweenLooks;
      return;
    }
  }
}

bool Descheduler::try_migrate(const cache::WorkloadEntry& entry, const Migration& migration,
                              Time now) {
  const Workload* workload = engine_.workload(entry.id);
  if (!workload || (!workload->evictable && !migration.is_urgent)) return false;
  const engine::Brake& brake = engine_.brake();
  if (tolerates_pod_loss(entry, migration.pods.size()) &&
      engine_.can_move(entry.id, {migration.pods, migration.excluded_nodes, migration.is_urgent})) {
    const Amount eviction_cost = engine_.eviction_cost(migration.pods);
    if (!brake.allows_eviction(eviction_cost)) return false;
    engine_.count_eviction(eviction_cost, now);
    const std::string message = fmt::format(
        "had {} moved, as {}", status::counted(std::ssize(migration.pods), "pod"), migration.cause);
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
  if (writes_.empty() && next_look_ <= now) sync(now);
  return pop_write(writes_);
}

Time Descheduler::next_deadline() const { return writes_.empty() ? next_look_ : kAtOnce; }

}  // namespace muster::controllers
