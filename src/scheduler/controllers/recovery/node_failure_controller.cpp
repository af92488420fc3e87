#include "scheduler/controllers/recovery/node_failure_controller.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"

namespace muster::controllers::recovery {
namespace {

using namespace std::chrono_literals;
using cache::PodRecord;
using cache::WorkloadEntry;

// The API server gives this toleration to every pod that has none for a node that is not ready.
constexpr Duration kDefaultToleration = 5min;
// Kueue's delay, for a pod that is annotated as safe to force-delete.
constexpr Duration kDefaultForceDelay = 1min;

constexpr Duration kRetryPause = 2s;

bool states_toleration(const dialects::PodTemplate& pods, const Node& node, bool has_defaults) {
  for (const Taint& taint : node.taints) {
    if (!taint.says_not_ready()) continue;
    const Toleration usual{taint.key, Operator::Exists, "", Effect::NoExecute, kDefaultToleration};
    for (const Toleration& one : pods.shape->node_rules.tolerations) {
      if (one.tolerates({taint.key, "", Effect::NoExecute}) && !(has_defaults && one == usual))
        return true;
    }
  }
  return false;
}

// On a pod, a toleration of five minutes looks like the default. Only the template shows whether a
// user asked for it.
bool has_own_toleration(const PodRecord& record, const Node& node) {
  return states_toleration(record.pod.spec, node, true) ||
         std::ranges::any_of(record.root_owner->owner->templates_of(record.pod),
                             [&](const dialects::PodTemplate* pods) {
                               return states_toleration(*pods, node, false);
                             });
}

bool is_in_gang(const PodRecord& record) {
  const WorkloadEntry& entry = *record.entry;
  return cache::is_gang(entry) || entry.is_increment();
}

}  // namespace

void NodeFailureController::on_changes(const cache::CacheChanges& changes, Time now) {
  const cache::NodeHealth& health = cache_.node_health();
  if (!changes.node_readiness.empty()) requeue_deferred(now);
  if (!health.has_unready_nodes()) return expectations_.clear();
  const engine::Ledger& ledger = engine_.ledger();
  for (const std::string& node : changes.node_readiness) {
    if (health.not_ready_since(node) == kNever) continue;
    for (const engine::SlotId slot : ledger.slots_on(ledger.find_node(node)))
      queue_.reschedule(ledger.slot(slot).pod, now);
  }
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    // A deleted pod that has ended is halfway through a forced deletion.
    if (!record || (record->pod.metadata.deleting && !record->pod.ended())) expectations_.erase(id);
    if (record && health.not_ready_since(record->pod.spec.node) != kNever)
      queue_.reschedule(id, now);
  }
  for (const WorkloadId id : changes.workloads) {
    const WorkloadEntry* entry = cache_.workload(id);
    if (entry && entry->is_stuck) queue_.reschedule(entry->stuck_pod, now);
  }
}

void NodeFailureController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_changed) requeue_deferred(now);
}

void NodeFailureController::requeue_deferred(Time now) {
  for (const PodId pod : std::exchange(deferred_, {})) queue_.reschedule(pod, now);
}

std::optional<Write> NodeFailureController::next_write(Time now) {
  while (const std::optional<PodId> id = queue_.pop(now)) {
    const PodRecord* record = cache_.pod(*id);
    if (!record || !record->entry || !record->root_owner->is_ours) continue;
    const Time since = cache_.node_health().not_ready_since(record->pod.spec.node);
    if (since == kNever) continue;
    if (expectations_.contains(*id) && !is_due(*id, expectations_.deadline(*id), now)) continue;
    const Time failed = since + settings_.node_failure_timeout;
    std::optional<Write> write;
    if (record->pod.live()) {
      write = replace(*record, failed, now);
    } else if (record->pod.metadata.deleting) {
      write = force_delete(*record, now);
      if (force_delete_time(*record) > failed + settings_.gang_timeout)
        evict_stuck_gang(*record, failed, now);
    }
    if (!write) continue;
    expectations_.expect(*id, now);
    queue_.reschedule(*id, expectations_.deadline(*id));
    return write;
  }
  return std::nullopt;
}

std::optional<Write> NodeFailureController::replace(const PodRecord& record, Time failed,
                                                    Time now) {
  const dialects::Pod& pod = record.pod;
  const Node* node = engine_.node_of(record.id);
  if (!node || !is_in_gang(record) || has_own_toleration(record, *node) ||
      !is_due(record.id, failed, now))
    return std::nullopt;
  const bool is_repeated = expectations_.contains(record.id);
  const Amount eviction_cost = is_repeated ? 0 : engine_.eviction_cost({&record.id, 1});
  if (!passes_brake(record.id, eviction_cost)) return std::nullopt;
  engine_.count_eviction(eviction_cost, now);
  const std::string message =
      fmt::format("lost the pod {}, as {} has not been ready for {}", pod.metadata.name, node->name,
                  format_duration(settings_.node_failure_timeout));
  if (!is_repeated) event_recorder_.warn(*record.entry, "NodeFailure", message);
  return evict_for_replacement(record, dialects::kNodeFailureReason,
                               record.entry->key->namespaced_name() + ' ' + message, cache_);
}

// Only pods on unreachable nodes are force-deleted, as a kubelet that still reports ends its own.
Time NodeFailureController::force_delete_time(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  Duration delay = settings_.force_delete_after.value_or(Duration::max());
  if (pod.spec.common->is_safe_to_force_delete) delay = std::min(delay, kDefaultForceDelay);
  const engine::Ledger& ledger = engine_.ledger();
  const Node& node = ledger.node(ledger.find_node(pod.spec.node));
  if (delay == Duration::max() ||
      std::ranges::count(node.taints, kUnreachableTaint, &Taint::key) == 0)
    return kNever;
  return pod.stopped == kNever ? kNever : pod.stopped + pod.spec.common->grace_period + delay;
}

std::optional<Write> NodeFailureController::force_delete(const PodRecord& record, Time now) {
  const dialects::Pod& pod = record.pod;
  if (pod.was_forced || !is_due(record.id, force_delete_time(record), now)) return std::nullopt;
  const std::string message = fmt::format("had the pod {} ended by force, as {} is unreachable",
                                          pod.metadata.name, pod.spec.node);
  if (!expectations_.contains(record.id))
    event_recorder_.warn(*record.entry, "ForceDeleted", message);
  return Write{dialects::ForceDelete{pod.metadata, message, !pod.ended()}, record.entry->id,
               record.id};
}

void NodeFailureController::evict_stuck_gang(const PodRecord& record, Time failed, Time now) {
  const WorkloadEntry& entry = *record.entry;
  if (!entry.is_stuck || entry.stuck_pod != record.id ||
      engine_.start_of(entry.id).first == kNever || engine_.eviction(entry.id))
    return;
  if (is_due(record.id, failed, now) && passes_brake(record.id, engine_.eviction_cost(entry.id)))
    engine_.request_eviction(entry.id, {Eviction::Cause::Stuck, cache::describe_stuck(record.pod)});
}

// Whether `time` has come. If not, the pod is queued for that time.
bool NodeFailureController::is_due(PodId pod, Time time, Time now) {
  if (time > now) queue_.add(pod, time);
  return time <= now;
}

bool NodeFailureController::passes_brake(PodId pod, Amount eviction_cost) {
  const bool passes =
      !cache_.node_health().is_outage() && engine_.brake().allows_eviction(eviction_cost);
  if (!passes) deferred_.insert(pod);
  return passes;
}

void NodeFailureController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  expectations_.set_deadline(write.pod, now + kRetryPause);
  queue_.add(write.pod, now + kRetryPause);
}

}  // namespace muster::controllers::recovery
