#include "control/binder.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "assembly/casting/cast.h"
#include "control/failed_writes.h"
#include "control/records.h"
#include "views/whereabouts.h"
#include "views/words.h"

namespace muster::control {
namespace {

using assembly::PodRecord;

constexpr Duration kFirstFencePause{250};
constexpr Duration kLongestFencePause = std::chrono::seconds(30);
constexpr Duration kLongWait = std::chrono::seconds(30);
// Of one pod, after which queued work gives up its quota.
constexpr int kRefusedBinds = 3;

}  // namespace

void Binder::observe(const assembly::Changes& changes, Time now) {
  std::set<WorkloadId> started;
  for (const PodId id : changes.pods) {
    const auto attempt = attempts_.find(id);
    if (attempt == attempts_.end()) continue;
    const PodRecord* record = cache_.pod(id);
    if (record && record->pod.metadata.version == attempt->second.version) continue;
    fences_.erase(id);
    handshake_.note_pod(id, record, now);
    if (record && !record->pod.bound()) {
      // Once that attempt is settled, the pod's room may be that of a newer plan.
      if (!std::exchange(attempt->second.version, {}).empty()) engine_.bind_not_done(id);
      continue;
    }
    attempts_.erase(attempt);
    if (record && record->assembly && record->assembly->waiting_pods == 0) {
      started.insert(record->assembly->id);
    }
  }
  for (const PodId id : changes.vgpu_pods) {
    const auto attempt = attempts_.find(id);
    if (attempt == attempts_.end() || attempt->second.version.empty())
      handshake_.note_pod(id, cache_.pod(id), now);
  }
  for (const WorkloadId id : started) announce_start(*cache_.assembly(id));
}

void Binder::follow(const engine::Decisions& decisions, Time /*now*/) {
  planned_.insert(planned_.end(), decisions.binds.begin(), decisions.binds.end());
  wants_turn_ = false;
  for (const engine::Decisions::Bind& bind : decisions.binds) handshake_.dequeue(bind.pod);
  for (const PodId pod : decisions.overtaken) {
    if (!handshake_.dequeue(pod)) continue;
    engine_.bind_not_done(pod);
    wants_turn_ = true;
  }
}

std::optional<Write> Binder::next(Time now) {
  while (const std::optional<PodId> pod = long_waits_.take_due(now)) announce_wait(*pod);
  if (const std::optional<PodId> pod = fences_.take_due(now))
    return Write{fence(cache_.pod(*pod)->pod, attempts_.at(*pod).failure), WorkloadId::None, *pod};
  const PodId pod = next_pod(now);
  return pod == PodId::None ? std::nullopt : std::optional(bind(pod, now));
}

PodId Binder::next_pod(Time now) {
  while (const std::optional<VgpuHandshake::Waiter> waiter = handshake_.take_due(now)) {
    if (may_bind(*waiter, now)) return waiter->pod;
  }
  while (const std::optional<PodId> pod = preparer_.take_ready()) {
    if (may_bind({*pod, /*has_begun=*/true}, now)) return *pod;
  }
  while (!planned_.empty()) {
    const PodId pod = planned_.front().pod;
    planned_.pop_front();
    if (may_bind({pod}, now)) return pod;
  }
  return PodId::None;
}

// A pod that waits for the vGPU plugin stays planned, so the engine can still withdraw it. The
// engine lets a bind begin only once, so the plans of the preparer's pods are passed over.
bool Binder::may_bind(VgpuHandshake::Waiter waiter, Time now) {
  const auto [pod, has_begun] = waiter;
  if (needs_handshake(pod) && handshake_.is_busy(engine_.node_of(pod)->name, now)) {
    handshake_.enqueue(waiter, engine_.node_of(pod)->name);
    long_waits_.set_by(pod, now + kLongWait);
    return false;
  }
  if (!has_begun) return engine_.begin_bind(pod) != nullptr;
  const PodRecord* record = cache_.pod(pod);
  if (record && record->waiting() && engine_.placed(pod) && engine_.workload(record->assembly->id))
    return true;
  engine_.bind_not_done(pod);
  wants_turn_ = true;
  return false;
}

// The simulator has no plugin to wait for.
bool Binder::needs_handshake(PodId pod) const {
  const Grants grants = engine_.grants_of(pod);
  return grants && !settings_.is_simulated && dialects::has_vgpus(*grants);
}

Write Binder::bind(PodId pod, Time now) {
  const PodRecord& record = *cache_.pod(pod);
  const std::string& node = engine_.node_of(pod)->name;
  attempts_[pod].version = record.pod.metadata.version;
  attempts_[pod].node = node;
  const assembly::Assembly& whole = cache_.whole_of(*record.assembly);
  const bool grouped = whole.is_group() || whole.framework;
  Bind bind{record.pod.metadata, node, grouped ? record.rank : std::nullopt,
            engine_.start_of(record.assembly->id).second == Start::Backfilled};
  if (const Grants grants = engine_.grants_of(pod); grants && record.pod.spec.common->cards) {
    bind.cards = dialects::cards_among(*grants);
    bind.annotations =
        dialects::encode_card_grants(*grants, record.pod.spec.common->cards->containers, node, now);
  }
  if (needs_handshake(pod)) {
    bind.annotations[dialects::kVgpuTimeAnnotation] =
        std::to_string(handshake_.time_for(node, now));
    handshake_.note_bind(pod, node, now);
  }
  bind.minimum = assembly::unrecorded_minimum(whole, record.pod);
  annotate_for_autoscaler(record, bind.annotations);
  std::optional<Ungate> ungate = ungate_for(record, node);
  if (!ungate) return {std::move(bind), record.assembly->id, pod};
  ungate->backfilled = bind.backfilled;
  for (const auto& [key, value] : bind.annotations) {
    if (!ungate->node.empty()) ungate->edits.annotations.set(key, value);
  }
  return {std::move(*ungate), record.assembly->id, pod};
}

// Another autoscaler knows no gangs, and would take one member's node.
void Binder::annotate_for_autoscaler(const PodRecord& record,
                                     std::map<std::string, std::string>& annotations) const {
  const Group& pods = engine_.workload(record.assembly->id)->root;
  const dialects::PodCommon& common = *record.pod.spec.common;
  const bool is_of_gang = pods.members.size() > 1 || !pods.children.empty() || pods.headroom > 0 ||
                          record.assembly->is_increment();
  if (!pods.minimum && is_of_gang)
    annotations.merge(dialects::gang_guards(common.mobility, common.do_not_disrupt.has_value()));
  const assembly::Fleet& fleet = cache_.fleet();
  const auto* request =
      fleet.requests().empty() ? nullptr : fleet.request(assembly::request_stem(*record.assembly));
  if (!request || !request->conditions.holds("Provisioned")) return;
  annotations["autoscaling.x-k8s.io/consume-provisioning-request"] = request->metadata.name;
  annotations["autoscaling.x-k8s.io/provisioning-class-name"] = request->provisioning_class;
}

// A pod that another scheduler binds is named its node. One of ours comes round again afterwards.
std::optional<Ungate> Binder::ungate_for(const PodRecord& record, const std::string& node) const {
  const assembly::Assembly& assembly = *record.assembly;
  const dialects::PodTemplate& spec = record.pod.spec;
  // A Job's template has had its edits.
  const bool needs_edits =
      !assembly.job && !assembly.queue.empty() && engine_.admission(assembly.id);
  if (!spec.common->awaits_release && !needs_edits) return std::nullopt;
  Ungate ungate{record.pod.metadata, spec};
  engine_.workload(assembly.id)->root.for_each_pod_set([&](const Group& pod_set) {
    if (!needs_edits || std::ranges::count(pod_set.members, record.id, &Member::pod) == 0) return;
    ungate.edits =
        assembly.recorded_admission()
            ? edits_for(*assembly.record, pod_set.name, cache_.queues())
            : flavor_edits(*engine_.admission(assembly.id), pod_set.name, cache_.queues());
  });
  if (!spec.common->awaits_release) {
    ungate.edits.node_selector = {};  // only a gated pod's can change
    const bool lacks_something =
        !dialects::same_placing(spec, dialects::with_edits(spec, ungate.edits));
    return lacks_something ? std::optional(ungate) : std::nullopt;
  }
  if (!settings_.answers_to(spec.common->scheduler)) {
    const engine::Ledger& ledger = engine_.ledger();
    const std::string* host = ledger.node(ledger.find_node(node)).labels.find(kHostnameLabel);
    ungate.edits.node_selector.set(kHostnameLabel, host ? *host : node);
    ungate.node = node;
  }
  return ungate;
}

void Binder::finished(const Write& write, const Outcome& outcome, Time now) {
  const bool bind = !std::holds_alternative<SetWaiting>(write.action);
  const dialects::Metadata& pod = object_of(write.action);
  const auto entry = attempts_.find(write.pod);
  using enum Outcome::Kind;
  if (outcome.kind == Done || entry == attempts_.end() || entry->second.version != pod.version) {
    return;
  }
  Attempt& attempt = entry->second;
  if (bind)
    attempt.failure = fmt::format("its bind to {} failed: {}", attempt.node, outcome.message);
  if (bind && outcome.kind == Refused) {
    settle(write.pod, now);
    engine_.bind_refused(write.pod, attempt.failure, now);
    const assembly::Assembly* assembly = cache_.assembly(write.workload);
    if (++attempt.refusals >= kRefusedBinds && assembly && assembly->recorded_admission() &&
        !assembly->has_failed(assembly::FailedWrite::Kind::Start))
      fail_write(cache_, announcer_, write.workload, assembly::FailedWrite::Kind::Start,
                 attempt.failure, now);
  } else if (bind && outcome.kind == Throttled) {
    settle(write.pod, now);
    engine_.bind_not_done(write.pod);
  } else {
    attempt.pause = std::clamp(2 * attempt.pause, kFirstFencePause, kLongestFencePause);
    fences_.set(write.pod, now + attempt.pause);
  }
}

// For a bind that is known not to have happened.
void Binder::settle(PodId pod, Time now) {
  attempts_.at(pod).version.clear();
  handshake_.note_pod(pod, cache_.pod(pod), now);
}

void Binder::announce_wait(PodId pod) {
  const PodRecord* record = cache_.pod(pod);
  const std::string* node = handshake_.node_awaited_by(pod);
  if (!node || !record || !record->waiting()) return;
  announcer_.warn(*record->assembly, "WaitingForDevicePlugin",
                  fmt::format("its pod {} waits for the vGPU plugin on {} to serve an earlier pod",
                              record->pod.metadata.name, *node));
}

// The pods of a gang that holds its room come one by one.
void Binder::announce_start(const assembly::Assembly& assembly) {
  bool lacks_pods = false;
  if (const Workload* workload = engine_.workload(assembly.id))
    workload->root.for_each_member(
        [&](const Member& member) { lacks_pods |= member.pod == PodId::None && !member.late; });
  if (lacks_pods) return;
  std::vector<std::string> nodes;
  for (const auto& [id, record] : assembly.pods) {
    if (record->pod.live()) nodes.push_back(record->pod.spec.node);
  }
  if (nodes.empty()) return;
  const std::string pods = views::counted(std::ssize(nodes), "pod");
  announcer_.inform(
      assembly, "Scheduled",
      fmt::format("has {} on {}", pods,
                  views::whereabouts(std::move(nodes), engine_.ledger(), engine_.topology())));
}

}  // namespace muster::control
