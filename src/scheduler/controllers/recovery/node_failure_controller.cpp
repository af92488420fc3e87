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
constexpr Duration kTimeToShow = 30s;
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
  const WorkloadEntry& home = *record.root_owner;
  if (states_toleration(record.pod.spec, node, true)) return true;
  if (home.job) return states_toleration(home.job->pods, node, false);
  if (!home.framework || home.framework->is_driver() || home.is_application()) return false;
  return std::ranges::any_of(home.framework->roles_of(record.pod), [&](size_t role) {
    return states_toleration(home.framework->roles[role].pods, node, false);
  });
}

bool is_in_gang(const PodRecord& record) {
  const WorkloadEntry& entry = *record.entry;
  return cache::is_gang(entry) || entry.is_increment();
}

}  // namespace

void NodeFailureController::on_changes(const cache::CacheChanges& changes, Time now) {
  const cache::NodeHealth& health = cache_.node_health();
  if (!changes.node_readiness.empty()) reconsider(now);
  if (!health.has_unready_nodes()) return awaited_.clear();
  const engine::Ledger& ledger = engine_.ledger();
  for (const std::string& node : changes.node_readiness) {
    if (health.not_ready_since(node) == kNever) continue;
    for (const engine::SlotId slot : ledger.slots_on(ledger.find_node(node)))
      timer_queue_.set(ledger.slot(slot).pod, now);
  }
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    // A deleted pod that has ended is halfway through a forced deletion.
    if (!record || (record->pod.metadata.deleting && !record->pod.ended())) awaited_.erase(id);
    if (record && health.not_ready_since(record->pod.spec.node) != kNever)
      timer_queue_.set(id, now);
  }
  for (const WorkloadId id : changes.workloads) {
    const WorkloadEntry* entry = cache_.workload(id);
    if (entry && entry->is_stuck) timer_queue_.set(entry->stuck_pod, now);
  }
}

void NodeFailureController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_changed) reconsider(now);
}

void NodeFailureController::reconsider(Time now) {
  for (const PodId pod : std::exchange(reprieved_, {})) timer_queue_.set(pod, now);
}

std::optional<Write> NodeFailureController::next_write(Time now) {
  while (const std::optional<PodId> id = timer_queue_.take_due(now)) {
    const PodRecord* record = cache_.pod(*id);
    if (!record || !record->entry || !record->root_owner->is_ours) continue;
    const Time since = cache_.node_health().not_ready_since(record->pod.spec.node);
    const auto awaited = awaited_.find(*id);
    if (since == kNever || (awaited != awaited_.end() && !is_due(*id, awaited->second, now)))
      continue;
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
    timer_queue_.set(*id, awaited_[*id] = now + kTimeToShow);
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
  const bool is_repeated = awaited_.contains(record.id);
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
  if (!awaited_.contains(record.id)) event_recorder_.warn(*record.entry, "ForceDeleted", message);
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
  if (time > now) timer_queue_.set_no_later_than(pod, time);
  return time <= now;
}

bool NodeFailureController::passes_brake(PodId pod, Amount eviction_cost) {
  const bool passes =
      !cache_.node_health().is_outage() && engine_.brake().allows_eviction(eviction_cost);
  if (!passes) reprieved_.insert(pod);
  return passes;
}

void NodeFailureController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto awaited = awaited_.find(write.pod);
  if (outcome.kind == Outcome::Kind::Done) return;
  if (awaited != awaited_.end()) awaited->second = now + kRetryPause;
  timer_queue_.set_no_later_than(write.pod, now + kRetryPause);
}

}  // namespace muster::controllers::recovery
