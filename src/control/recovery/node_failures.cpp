#include "control/recovery/node_failures.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/health/troubles.h"
#include "assembly/workloads.h"
#include "control/recovery/untracker.h"

namespace muster::control::recovery {
namespace {

using namespace std::chrono_literals;
using assembly::Assembly;
using assembly::PodRecord;

// What the API server gives every pod that has no toleration for such a node.
constexpr Duration kDefaultToleration = 5min;
// As Kueue has it, for a pod that says that it is safe.
constexpr Duration kUsualForceDelay = 1min;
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

// Only a template tells five minutes that somebody asked for from the default.
bool has_own_toleration(const PodRecord& record, const Node& node) {
  const Assembly& home = *record.home;
  if (states_toleration(record.pod.spec, node, true)) return true;
  if (home.job) return states_toleration(home.job->pods, node, false);
  if (!home.framework || home.framework->is_driver() || home.is_application()) return false;
  return std::ranges::any_of(home.framework->roles_of(record.pod), [&](size_t role) {
    return states_toleration(home.framework->roles[role].pods, node, false);
  });
}

bool is_in_gang(const PodRecord& record) {
  const Assembly& assembly = *record.assembly;
  return assembly::is_gang(assembly) || assembly.is_increment();
}

}  // namespace

void NodeFailures::observe(const assembly::Changes& changes, Time now) {
  const assembly::NodeHealth& health = cache_.health();
  if (!changes.readiness.empty()) reconsider(now);
  if (!health.has_unready_nodes()) return awaited_.clear();
  const engine::Ledger& ledger = engine_.ledger();
  for (const std::string& node : changes.readiness) {
    if (health.not_ready_since(node) == kNever) continue;
    for (const engine::SlotId slot : ledger.slots_on(ledger.find_node(node)))
      agenda_.set(ledger.slot(slot).pod, now);
  }
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    // One that has ended is halfway through a forced deletion.
    if (!record || (record->pod.metadata.deleting && !record->pod.ended())) awaited_.erase(id);
    if (record && health.not_ready_since(record->pod.spec.node) != kNever) agenda_.set(id, now);
  }
  for (const WorkloadId id : changes.workloads) {
    const Assembly* assembly = cache_.assembly(id);
    if (assembly && assembly->is_stuck) agenda_.set(assembly->stuck_pod, now);
  }
}

void NodeFailures::follow(const engine::Decisions& decisions, Time now) {
  if (decisions.brake_moved) reconsider(now);
}

void NodeFailures::reconsider(Time now) {
  for (const PodId pod : std::exchange(reprieved_, {})) agenda_.set(pod, now);
}

std::optional<Write> NodeFailures::next(Time now) {
  while (const std::optional<PodId> id = agenda_.take_due(now)) {
    const PodRecord* record = cache_.pod(*id);
    if (!record || !record->assembly || !record->home->ours) continue;
    const Time since = cache_.health().not_ready_since(record->pod.spec.node);
    const auto awaited = awaited_.find(*id);
    if (since == kNever || (awaited != awaited_.end() && !is_due(*id, awaited->second, now)))
      continue;
    const Time failed = since + settings_.node_failure_timeout;
    std::optional<Write> write;
    if (record->pod.live()) {
      write = replace(*record, failed, now);
    } else if (record->pod.metadata.deleting) {
      write = force_delete(*record, now);
      if (force_time(*record) > failed + settings_.gang_timeout) release(*record, failed, now);
    }
    if (!write) continue;
    agenda_.set(*id, awaited_[*id] = now + kTimeToShow);
    return write;
  }
  return std::nullopt;
}

std::optional<Write> NodeFailures::replace(const PodRecord& record, Time failed, Time now) {
  const dialects::Pod& pod = record.pod;
  const Node* node = engine_.node_of(record.id);
  if (!node || !is_in_gang(record) || has_own_toleration(record, *node) ||
      !is_due(record.id, failed, now))
    return std::nullopt;
  const bool is_repeated = awaited_.contains(record.id);
  const Amount toll = is_repeated ? 0 : engine_.thousandths_of({&record.id, 1});
  if (!passes_brake(record.id, toll)) return std::nullopt;
  engine_.count_eviction(toll, now);
  const std::string message =
      fmt::format("lost the pod {}, as {} has not been ready for {}", pod.metadata.name, node->name,
                  format_duration(settings_.node_failure_timeout));
  if (!is_repeated) announcer_.warn(*record.assembly, "NodeFailure", message);
  return replacement_of(record, dialects::kNodeFailureReason,
                        record.assembly->identity->key() + ' ' + message, cache_);
}

// A kubelet that still reports would end the pod itself.
Time NodeFailures::force_time(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  Duration delay = settings_.force_delete_after.value_or(Duration::max());
  if (pod.spec.common->is_safe_to_force_delete) delay = std::min(delay, kUsualForceDelay);
  const engine::Ledger& ledger = engine_.ledger();
  const Node& node = ledger.node(ledger.find_node(pod.spec.node));
  if (delay == Duration::max() ||
      std::ranges::count(node.taints, kUnreachableTaint, &Taint::key) == 0)
    return kNever;
  return pod.stopped == kNever ? kNever : pod.stopped + pod.spec.common->grace_period + delay;
}

std::optional<Write> NodeFailures::force_delete(const PodRecord& record, Time now) {
  const dialects::Pod& pod = record.pod;
  if (pod.was_forced || !is_due(record.id, force_time(record), now)) return std::nullopt;
  const std::string message = fmt::format("had the pod {} ended by force, as {} is unreachable",
                                          pod.metadata.name, pod.spec.node);
  if (!awaited_.contains(record.id)) announcer_.warn(*record.assembly, "ForceDeleted", message);
  return Write{ForceDelete{pod.metadata, message, !pod.ended()}, record.assembly->id, record.id};
}

void NodeFailures::release(const PodRecord& record, Time failed, Time now) {
  const Assembly& assembly = *record.assembly;
  if (!assembly.is_stuck || assembly.stuck_pod != record.id ||
      engine_.start_of(assembly.id).first == kNever || engine_.eviction(assembly.id))
    return;
  if (is_due(record.id, failed, now) &&
      passes_brake(record.id, engine_.thousandths_of(assembly.id)))
    engine_.order_eviction(assembly.id,
                           {Eviction::Cause::Stuck, assembly::describe_stuck(record.pod)});
}

// If it is not, the pod is looked at again when it is.
bool NodeFailures::is_due(PodId pod, Time time, Time now) {
  if (time > now) agenda_.set_by(pod, time);
  return time <= now;
}

bool NodeFailures::passes_brake(PodId pod, Amount toll) {
  const bool passes = !cache_.health().is_outage() && engine_.brake().lets_evict(toll);
  if (!passes) reprieved_.insert(pod);
  return passes;
}

void NodeFailures::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto awaited = awaited_.find(write.pod);
  if (outcome.kind == Outcome::Kind::Done) return;
  if (awaited != awaited_.end()) awaited->second = now + kRetryPause;
  agenda_.set_by(write.pod, now + kRetryPause);
}

}  // namespace muster::control::recovery
