#include "scheduler/controllers/binder.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "formats/text.h"
#include "model/backoff.h"
#include "scheduler/cache/gangs/gang_split.h"
#include "scheduler/controllers/failed_writes.h"
#include "scheduler/controllers/tenant.h"
#include "scheduler/controllers/workload_draft.h"
#include "scheduler/status/placement.h"

namespace muster::controllers {
namespace {

using cache::PodRecord;

constexpr ExponentialBackoff kFenceBackoff{Duration{250}, std::chrono::seconds(30)};
constexpr Duration kWaitWarningDelay = std::chrono::seconds(30);
// After this many refused binds of one pod, a queued workload gives up its quota.
constexpr int kMaxRefusedBinds = 3;

}  // namespace

void Binder::on_changes(const cache::CacheChanges& changes, Time now) {
  std::set<WorkloadId> started;
  for (const PodId id : changes.pods) {
    const auto attempt = attempts_.find(id);
    if (attempt == attempts_.end()) continue;
    const PodRecord* record = cache_.pod(id);
    if (record && record->pod.metadata.resource_version == attempt->second.version) continue;
    fences_.erase(id);
    handshake_.on_pod(id, record, now);
    if (record && !record->pod.bound()) {
      // If the attempt is settled already, the pod's slot may belong to a later plan.
      if (!std::exchange(attempt->second.version, {}).empty()) engine_.bind_not_done(id);
      continue;
    }
    attempts_.erase(attempt);
    if (record && record->entry && record->entry->waiting_pods == 0) {
      started.insert(record->entry->id);
    }
  }
  for (const PodId id : changes.vgpu_pods) {
    const auto attempt = attempts_.find(id);
    if (attempt == attempts_.end() || attempt->second.version.empty())
      handshake_.on_pod(id, cache_.pod(id), now);
  }
  for (const WorkloadId id : started) record_scheduled_event(*cache_.workload(id));
}

void Binder::on_decisions(const engine::Decisions& decisions, Time /*now*/) {
  needs_cycle_ = false;
  for (const engine::Decisions::Bind& bind : decisions.binds) {
    handshake_.dequeue(bind.pod);
    planned_.push(tenant_of(*cache_.workload(bind.workload), engine_), bind.pod);
  }
  for (const PodId pod : decisions.conflicted_binds) {
    if (!handshake_.dequeue(pod)) continue;
    engine_.bind_not_done(pod);
    needs_cycle_ = true;
  }
}

std::optional<Write> Binder::next_write(Time now) {
  while (const std::optional<PodId> pod = wait_warnings_.take_due(now)) record_wait_event(*pod);
  if (const std::optional<PodId> pod = fences_.take_due(now))
    return Write{fence(cache_.pod(*pod)->pod, attempts_.at(*pod).failure), WorkloadId::None, *pod};
  const PodId pod = next_pod(now);
  return pod == PodId::None ? std::nullopt : std::optional(bind(pod, now));
}

PodId Binder::next_pod(Time now) {
  while (const std::optional<VgpuHandshake::Waiter> waiter = handshake_.take_due(now)) {
    if (may_bind(*waiter, now)) return waiter->pod;
  }
  while (const std::optional<PodId> pod = pre_binder_.take_ready()) {
    if (may_bind({*pod, /*has_begun=*/true}, now)) return *pod;
  }
  while (const std::optional<PodId> pod = planned_.pop()) {
    if (may_bind({*pod}, now)) return *pod;
  }
  return PodId::None;
}

// A pod that waits for the vGPU plugin stays planned, so the engine can still withdraw it. The
// engine lets a bind begin only once, which skips the planned binds that the PreBinder has taken
// over.
bool Binder::may_bind(VgpuHandshake::Waiter waiter, Time now) {
  const auto [pod, has_begun] = waiter;
  if (needs_handshake(pod) && handshake_.is_busy(engine_.node_of(pod)->name, now)) {
    handshake_.enqueue(waiter, engine_.node_of(pod)->name);
    wait_warnings_.set_no_later_than(pod, now + kWaitWarningDelay);
    return false;
  }
  if (!has_begun) return engine_.begin_bind(pod) != nullptr;
  const PodRecord* record = cache_.pod(pod);
  if (record && record->waiting() && engine_.is_placed(pod) && engine_.workload(record->entry->id))
    return true;
  engine_.bind_not_done(pod);
  needs_cycle_ = true;
  return false;
}

// The simulator has no device plugin to wait for.
bool Binder::needs_handshake(PodId pod) const {
  const DeviceAllocations device_allocations = engine_.devices_of(pod);
  return device_allocations && !settings_.is_simulated && dialects::has_vgpus(*device_allocations);
}

Write Binder::bind(PodId pod, Time now) {
  const PodRecord& record = *cache_.pod(pod);
  const std::string& node = engine_.node_of(pod)->name;
  attempts_[pod].version = record.pod.metadata.resource_version;
  attempts_[pod].node = node;
  const cache::WorkloadEntry& top_level = cache_.top_level_workload(*record.entry);
  const bool stores_rank = top_level.is_group() || top_level.owner->traits().stores_ranks;
  dialects::Bind bind{record.pod.metadata, node, stores_rank ? record.rank : std::nullopt,
                      engine_.start_of(record.entry->id).second == StartKind::Backfilled};
  if (const DeviceAllocations device_allocations = engine_.devices_of(pod);
      device_allocations && record.pod.spec.common->cards) {
    bind.cards = dialects::card_allocations_among(*device_allocations);
    bind.annotations = dialects::encode_card_allocations(
        *device_allocations, record.pod.spec.common->cards->containers, node, now);
  }
  if (needs_handshake(pod)) {
    bind.annotations[dialects::kVgpuTimeAnnotation] =
        std::to_string(handshake_.time_for(node, now));
    handshake_.on_bind(pod, node, now);
  }
  bind.minimum = cache::unrecorded_minimum(top_level, record.pod);
  annotate_for_autoscaler(record, bind.annotations);
  std::optional<dialects::Ungate> ungate = ungate_for(record, node);
  if (!ungate) return {std::move(bind), record.entry->id, pod};
  ungate->backfilled = bind.backfilled;
  for (const auto& [key, value] : bind.annotations) {
    if (!ungate->node.empty()) ungate->edits.annotations.set(key, value);
  }
  return {std::move(*ungate), record.entry->id, pod};
}

// An external autoscaler knows nothing of gangs, and would otherwise remove one member's node.
void Binder::annotate_for_autoscaler(const PodRecord& record,
                                     std::map<std::string, std::string>& annotations) const {
  const Group& pods = engine_.workload(record.entry->id)->root;
  const dialects::PodCommon& common = *record.pod.spec.common;
  const bool is_of_gang = pods.members.size() > 1 || !pods.children.empty() || pods.headroom > 0 ||
                          record.entry->is_increment();
  if (!pods.minimum && is_of_gang)
    annotations.merge(dialects::gang_protection_annotations(common.evictability,
                                                            common.do_not_disrupt.has_value()));
  const cache::ScalingObjects& scaling_objects = cache_.scaling_objects();
  const auto* request = scaling_objects.requests().empty()
                            ? nullptr
                            : scaling_objects.request(cache::request_base_name(*record.entry));
  if (!request || !request->conditions.is_true("Provisioned")) return;
  annotations["autoscaling.x-k8s.io/consume-provisioning-request"] = request->metadata.name;
  annotations["autoscaling.x-k8s.io/provisioning-class-name"] = request->provisioning_class;
}

// A pod that another scheduler binds gets a selector for its node. A pod that Muster binds is
// planned again once the edit shows in the cache.
std::optional<dialects::Ungate> Binder::ungate_for(const PodRecord& record,
                                                   const std::string& node) const {
  const cache::WorkloadEntry& entry = *record.entry;
  const dialects::PodTemplate& spec = record.pod.spec;
  // The pods of a batch Job inherit the admission's edits from its template.
  const bool needs_edits =
      !entry.owner->traits().edits_template && !entry.queue.empty() && engine_.admission(entry.id);
  if (!spec.common->has_admission_gate && !needs_edits) return std::nullopt;
  dialects::Ungate ungate{record.pod.metadata, spec};
  engine_.workload(entry.id)->root.for_each_pod_set([&](const Group& pod_set) {
    if (!needs_edits || std::ranges::count(pod_set.members, record.id, &Member::pod) == 0) return;
    ungate.edits = entry.recorded_admission()
                       ? edits_for(*entry.kueue_workload, pod_set.name, cache_.queues())
                       : flavor_edits(*engine_.admission(entry.id), pod_set.name, cache_.queues());
  });
  if (!spec.common->has_admission_gate) {
    ungate.edits.node_selector = {};  // mutable only while a pod is gated
    const bool lacks_something =
        !dialects::same_scheduling_directives(spec, dialects::with_edits(spec, ungate.edits));
    return lacks_something ? std::optional(ungate) : std::nullopt;
  }
  if (!settings_.is_own_scheduler_name(spec.common->scheduler)) {
    const engine::Ledger& ledger = engine_.ledger();
    const std::string* host = ledger.node(ledger.find_node(node)).labels.find(kHostnameLabel);
    ungate.edits.node_selector.set(kHostnameLabel, host ? *host : node);
    ungate.node = node;
  }
  return ungate;
}

void Binder::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const bool bind = !std::holds_alternative<dialects::SetWaiting>(write.action);
  const dialects::ObjectMeta& pod = dialects::object_of(write.action);
  const auto known = attempts_.find(write.pod);
  using enum Outcome::Kind;
  if (outcome.kind == Done || known == attempts_.end() ||
      known->second.version != pod.resource_version)
    return;
  Attempt& attempt = known->second;
  if (bind)
    attempt.failure = fmt::format("its bind to {} failed: {}", attempt.node, outcome.message);
  if (bind && outcome.kind == Refused) {
    mark_not_bound(write.pod, now);
    engine_.bind_refused(write.pod, attempt.failure, now);
    const cache::WorkloadEntry* entry = cache_.workload(write.workload);
    if (++attempt.refusals >= kMaxRefusedBinds && entry && entry->recorded_admission() &&
        !entry->has_failed(cache::FailedWrite::Kind::Start))
      record_failed_write(cache_, feedback_, event_recorder_, write.workload,
                          cache::FailedWrite::Kind::Start, attempt.failure, now);
  } else if (bind && outcome.kind == Throttled) {
    mark_not_bound(write.pod, now);
    engine_.bind_not_done(write.pod);
  } else {
    attempt.pause = kFenceBackoff.after(attempt.pause);
    fences_.set(write.pod, now + attempt.pause);
  }
}

// Settles a bind that is known not to have happened.
void Binder::mark_not_bound(PodId pod, Time now) {
  attempts_.at(pod).version.clear();
  handshake_.on_pod(pod, cache_.pod(pod), now);
}

void Binder::record_wait_event(PodId pod) {
  const PodRecord* record = cache_.pod(pod);
  const std::string* node = handshake_.node_awaited_by(pod);
  if (!node || !record || !record->waiting()) return;
  event_recorder_.warn(
      *record->entry, "WaitingForDevicePlugin",
      fmt::format("its pod {} waits for the vGPU plugin on {} to serve an earlier pod",
                  record->pod.metadata.name, *node));
}

// The pods of a gang whose capacity is held appear one by one, so the event waits for the last.
void Binder::record_scheduled_event(const cache::WorkloadEntry& entry) {
  bool lacks_pods = false;
  if (const Workload* workload = engine_.workload(entry.id))
    workload->root.for_each_member(
        [&](const Member& member) { lacks_pods |= member.pod == PodId::None && !member.late; });
  if (lacks_pods) return;
  std::vector<std::string> nodes;
  for (const auto& [id, record] : entry.pods) {
    if (record->pod.live()) nodes.push_back(record->pod.spec.node);
  }
  if (nodes.empty()) return;
  const std::string pods = formats::counted(std::ssize(nodes), "pod");
  event_recorder_.inform(entry, "Scheduled",
                         fmt::format("has {} on {}", pods,
                                     status::placement_summary(std::move(nodes), engine_.ledger(),
                                                               engine_.topology())));
}

}  // namespace muster::controllers
