#include "assembly/assembler.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "assembly/enrolment.h"
#include "assembly/pilot.h"
#include "assembly/workloads.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using dialects::Pod;

// Most changes to a pod, its bind among them, leave its workload as it is.
bool same_member(const Pod& left, const Pod& right) {
  const auto state = [](const Pod& pod) {
    return std::tuple(pod.live(), pod.ended(), pod.phase == dialects::Phase::Succeeded,
                      pod.rejected, pod.has_unhealthy_device, pod.cannot_start());
  };
  const auto ties = [](const Pod& pod) {
    const dialects::PodCommon& common = *pod.spec.common;
    return std::tie(pod.completion_index, pod.owner, pod.membership, pod.queueing, pod.handed_node,
                    pod.followers, common.priority, common.network, common.scheduler,
                    common.awaits_release, common.time_wishes, common.deadline, common.link,
                    common.tenancy, common.preemptable, common.do_not_disrupt);
  };
  return state(left) == state(right) && ties(left) == ties(right);
}

Time deadline_of(const Pod& pod) {
  if (pod.started == kNever || !pod.spec.common->deadline) return kNever;
  return pod.started + *pod.spec.common->deadline + pod.spec.common->grace_period;
}

// A pod on its way out stays in its workload, though it be orphaned or lose its group's label.
void keep_ties(const Pod& before, Pod& after) {
  if (before.owner) after.owner = before.owner;
  if (before.spec.common->link) after.spec.common.edit().link = before.spec.common->link;
  if (before.spec.common->tenancy) after.spec.common.edit().tenancy = before.spec.common->tenancy;
}

}  // namespace

Assembler::Assembler(engine::Engine& engine, const Settings& settings)
    : engine_(engine), settings_(settings), kinds_(settings), book_(settings) {
  for (const auto& kind : kinds_) {
    if (kind->found_by_label) found_by_label_.push_back(kind.get());
  }
}

Assembler::~Assembler() = default;

void Assembler::set(dialects::Object object) {
  using namespace dialects;
  if (is_left_out(object, settings_.pilot)) return;
  fleet_.set(object, true);
  if (set_for_devices(object, true)) return;
  if (submission_in(object)) return set_owner(std::move(object));
  if (set_for_tenants(object, true)) return;
  book_.set(object);
  std::visit(
      Overloaded{
          [&](Pod& pod) {
            if (!set_placeholder(pod, true)) set_pod(std::move(pod));
          },
          [&](TrainingRuntime& runtime) { set_runtime(runtime, true); },
          [&](NodeObject& node) { set_node(std::move(node), true); },
          [&](TopologyObject& topology) { set_topology(std::move(topology), true); },
          [&](const TelemetryPolicy& policy) { rederives_all_ |= telemetry_.set(policy, true); },
          [&](Namespace& space) {
            engine_.set_namespace(space.metadata.name, space.labels);
            note_namespace(space.metadata.name, std::move(space.annotations));
            mark_namespace(space.metadata.name);
            dry_runs_.expire(space.metadata.name);
          },
          [&](WorkloadObject& workload) { set_record(std::move(workload)); },
          [&](const History& history) { set_history(history, true); },
          [&](const BrakeObject& brake) { set_brake(brake); },
          [&](const auto& /*policy*/) { set_policy(object, true); },
      },
      object);
}

void Assembler::remove(const dialects::Object& object) {
  using namespace dialects;
  const Metadata& metadata = metadata_of(object);
  if (is_left_out(object, settings_.pilot)) return;
  fleet_.set(object, false);
  if (set_for_devices(object, false) || set_for_tenants(object, false)) return;
  book_.remove(object);
  std::visit(
      Overloaded{
          [&](const Pod& pod) {
            set_placeholder(pod, false);
            remove_pod(metadata);
          },
          [&](const TrainingRuntime& runtime) { set_runtime(runtime, false); },
          [&](const Job& job) { remove_owner(job); },
          [&](const Framework& framework) { remove_owner(framework); },
          [&](const PodGroup& group) { remove_owner(group); },
          [&](const NodeObject& node) { set_node(node, false); },
          [&](const TopologyObject& topology) { set_topology(topology, false); },
          [&](const TelemetryPolicy& policy) { rederives_all_ |= telemetry_.set(policy, false); },
          [&](const Namespace&) {
            engine_.set_namespace(metadata.name, {});
            note_namespace(metadata.name, {});
          },
          [&](const History& history) { set_history(history, false); },
          [&](const BrakeObject&) { set_brake({metadata}); },
          [&](const WorkloadObject&) { remove_record(metadata.key()); },
          [&](const auto& /*policy*/) { set_policy(object, false); },
      },
      object);
}

// Returns whether the pod is one. If somebody has bound it, it takes room as any other does.
bool Assembler::set_placeholder(const Pod& pod, bool exists) {
  if (!exists || pod.bound() || !pod.spec.labels.find(dialects::kPlaceholderLabel)) {
    changes_.placeholders |=
        !shelf_.placeholders.empty() && shelf_.placeholders.erase(pod.metadata.key()) > 0;
    return false;
  }
  remove_pod(pod.metadata);
  shelf_.placeholders[pod.metadata.key()] = {pod.metadata,
                                             pod.condition->reason == "Unschedulable"};
  changes_.placeholders = true;
  dry_runs_.note_placeholder(pod.spec);
  return true;
}

void Assembler::set_pod(Pod pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod.metadata));
  const bool added = !known || known->pod.metadata.uid != pod.metadata.uid;
  if (known && added) remove_pod(pod.metadata);
  PodRecord& record = added ? pods_.add(PodId{++last_id_}, pod.metadata) : *known;

  settle_phase(added ? nullptr : &record.pod, pod);
  if (record.home && !pod.live()) keep_ties(record.pod, pod);
  const bool was_nominated = static_cast<bool>(record.pod.nominated_node);
  const bool moves = added || !same_member(record.pod, pod);
  if (!added) blame_.note_change(record, pod);
  const bool loses_readiness = record.pod.ready && !pod.ready;
  record.has_lost_readiness = loses_readiness || (record.has_lost_readiness && !pod.ready);
  if (loses_readiness && record.assembly && !record.assembly->extras.empty())
    mark_changed(*record.assembly);
  count_waiting(record, -1);
  Assembly* former_home = record.home;
  if (moves) leave(record);
  storage_.remove_user(record.id, record.pod);
  claims_.count_users(record.pod, -1);
  if (!added) caps_.count(record.pod, -1);
  if (record.pod.unallocated_vgpus || pod.unallocated_vgpus)
    changes_.vgpu_pods.push_back(record.id);
  if (pod.spec.common->intel_plugin != dialects::IntelPlugin::None && pod.live() && pod.bound())
    inventory_.note_intel_plugin(pod.spec.node, pod.spec.common->intel_plugin);
  thrift_.share(pod, record.pod);
  record.pod = std::move(pod);
  storage_.add_user(record.id, record.pod);
  claims_.count_users(record.pod, 1);
  caps_.count(record.pod, 1);
  if (moves) enrol(record, former_home);
  count_waiting(record, 1);
  if (record.assembly) changes_.pods.push_back(record.id);
  note_groups(record);

  derive(record);
  touch_claims(record);
  occupy(record, was_nominated);
}

void Assembler::remove_pod(const dialects::Metadata& pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod));
  if (!known) return;
  PodRecord& record = *known;
  const PodId id = record.id;
  Assembly* assembly = record.assembly;
  if (assembly) changes_.pods.push_back(id);
  if (record.pod.unallocated_vgpus) changes_.vgpu_pods.push_back(id);
  if (assembly) record.home->note_collected(record.pod);
  note_groups(record);
  count_waiting(record, -1);
  leave(record);
  if (assembly && assembly->is_increment())
    assembly = assemblies_by_id_.at(assembly->annex->parent);
  forget_user(record);
  caps_.count(record.pod, -1);
  engine_.remove_occupant(id);
  PodRecord last = pods_.take(record);
  if (assembly && assembly->is_group() && !assembly->framework && last.rank && !last.retired) {
    last.pod.metadata.deleting = true;
    assembly->departed.push_back(std::move(last));
  }
}

// The engine goes by the address of a profile, so one that has not changed is kept.
void Assembler::derive(PodRecord& record) {
  const Pod& pod = record.pod;
  PodProfile profile{pod.spec.shape, pod.metadata.space, pod.spec.labels};
  std::optional<Blocker> hindrance = constrain(record, profile);
  if (const auto folded = dialects::fold_exclusive_terms(profile))
    profile.shape = thrift_.shapes().intern(*folded);
  // A gate's owner can lift it only from a pod that exists, so it does not hold a template back.
  if (!pod.spec.common->gates.empty() && !pod.metadata.uid.empty()) {
    hindrance = {Blocker::Kind::Held,
                 "is held by the scheduling gate " + pod.spec.common->gates[0]};
  }
  if (!pod.spec.common->problem.empty())
    hindrance = {Blocker::Kind::Invalid, pod.spec.common->problem};
  if (record.assembly && !record.steered && !hindrance) {
    hindrance = {Blocker::Kind::Held, "is left to the scheduler " + pod.spec.common->scheduler};
  }
  if (pod.bound()) hindrance.reset();

  const bool same_profile = record.profile && *record.profile == profile;
  Boxed<Blocker> boxed = Boxed<Blocker>::if_any(std::move(hindrance));
  if (same_profile && boxed == record.hindrance) return;
  if (!same_profile) record.profile = std::make_shared<PodProfile>(std::move(profile));
  record.hindrance = std::move(boxed);
  if (!record.assembly || record.is_arriving) return;
  mark_changed(*record.assembly);
  mark_changed(*record.home);
}

// A waiting pod of ours is left alone: its slot, if it has one, is the engine's own doing.
void Assembler::occupy(const PodRecord& record, bool was_nominated) {
  using State = Occupant::State;
  const Pod& pod = record.pod;
  const bool handed = record.steered && pod.live() && !pod.handed_node.empty();
  if ((pod.bound() && !pod.ended()) || handed) {
    const State state = pod.metadata.deleting ? State::Terminating : State::Bound;
    engine_.set_occupant(
        record.id, {pod.bound() ? pod.spec.node : pod.handed_node, record.profile, state, 0,
                    pod.spec.common->grace_period, pod.started, deadline_of(pod), pod.permanent(),
                    pod.backfilled, grants_of(record), pod.is_service()});
  } else if (!record.steered && pod.live() && pod.nominated_node) {
    engine_.set_occupant(record.id, {*pod.nominated_node, record.profile, State::Nominated,
                                     pod.spec.common->priority.value_or(0)});
  } else if (pod.ended() || !pod.handed_node.empty() || (was_nominated && !record.steered)) {
    engine_.remove_occupant(record.id);
  }
}

void Assembler::count_waiting(const PodRecord& record, int sign) {
  if (!record.waiting()) return;
  record.assembly->waiting_pods += sign;
  waiting_pods_ += sign;
}

Assembly& Assembler::assembly_for(Identity identity) {
  const auto [entry, added] = assemblies_.try_emplace(std::move(identity));
  Assembly& assembly = entry->second;
  if (added) {
    assembly.identity = &entry->first;
    assembly.id = WorkloadId{++last_id_};
    assemblies_by_id_.emplace(assembly.id, &assembly);
  }
  return assembly;
}

void Assembler::mark_changed(Assembly& assembly) {
  if (!std::exchange(assembly.changed, true)) changes_.workloads.push_back(assembly.id);
}

void Assembler::mark_all(const std::vector<WorkloadId>& workloads) {
  for (const WorkloadId id : workloads) mark_changed(*assemblies_by_id_.at(id));
}

void Assembler::mark_namespace(const std::string& space) {
  for (auto entry = assemblies_.lower_bound({space, ""});
       entry != assemblies_.end() && entry->first.space == space; ++entry) {
    mark_changed(entry->second);
  }
}

Changes Assembler::flush(Time now) {
  dry_runs_.advance_to(now);
  follow_queues();
  if (hyper_nodes_.settle() || changes_.tenant_queues) mark_tenants();
  if (std::exchange(gains_, engine_.gains()) != engine_.gains()) {
    constexpr Duration kLookAgain = std::chrono::seconds(10);
    for (const WorkloadId id : untimed_) alarms_.set_by(id, now + kLookAgain);
  }
  while (const std::optional<WorkloadId> id = alarms_.take_due(now)) mark_all({*id});
  resettle();
  settle_devices();
  settle_nodes(now);
  cast_changed(now);
  plant_queues();
  for (const WorkloadId id : list_touched()) follow_course(*assemblies_by_id_.at(id), now);
  rebuild_changed(now);
  // The moulds may have asked for new traits, or for cards whose size the flavors must know.
  furnish_for_moulds();
  if (cards_changed_) plant_queues();
  caps_.tell(engine_);
  changes_.touched = list_touched();
  changes_.histories = chronicle_.take_unsaved();
  return std::exchange(changes_, {});
}

// Increments go last, since they take the terms of their gangs.
void Assembler::rebuild_changed(Time now) {
  std::ranges::stable_partition(
      changes_.workloads, [&](WorkloadId id) { return !assemblies_by_id_.at(id)->is_increment(); });
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < changes_.workloads.size(); ++next) {
    const WorkloadId id = changes_.workloads[next];
    Assembly& assembly = *assemblies_by_id_.at(id);
    cast_mould(assembly);
    rebuild(assembly, now);
    assembly.changed = false;
    if (!assembly.has_templates_in_use()) dry_runs_.forget(id);
    if (assembly.submission() || !assembly.pods.empty() || !assembly.workloads.empty()) continue;
    alarms_.erase(id);
    blame_.forget(id);
    assemblies_by_id_.erase(id);
    assemblies_.erase(assemblies_.find(*assembly.identity));
  }
}

std::vector<WorkloadId> Assembler::list_touched() const {
  std::vector<WorkloadId> touched = changes_.workloads;
  std::ranges::copy(changes_.touched, std::back_inserter(touched));
  for (const PodId id : changes_.pods) {
    const PodRecord* record = pod(id);
    if (!record || !record->assembly) continue;
    touched.push_back(record->assembly->id);
    if (record->assembly->is_lone_annex() && !record->assembly->is_increment())
      touched.push_back(record->assembly->annex->parent);
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  return touched;
}

bool Assembler::is_ours(const Assembly& assembly) const {
  if (assembly.is_part || (assembly.job && !assembly.job->membership.group.empty())) return false;
  return !assembly.queue.empty() || (assembly.tenant && assembly.tenant->needs_no_pods) ||
         names_scheduler(assembly, settings_);
}

void Assembler::rebuild(Assembly& assembly, Time now) {
  // What is made again under its name inherits no room and no quota.
  if (const dialects::Submission* own = assembly.submission();
      own && own->metadata.uid != assembly.engines_uid &&
      !std::exchange(assembly.engines_uid, own->metadata.uid).empty()) {
    engine_.remove_workload(assembly.id);
    assembly.failed_write = {};
  }
  std::optional<Workload> workload = compose(assembly, now);
  if (!workload) return engine_.remove_workload(assembly.id);
  const bool is_outdated = follow_dry_run(assembly, *workload);
  if (follow_failed_write(assembly, *workload, now) || is_outdated)
    engine_.remove_workload(assembly.id);
  engine_.set_workload(assembly.id, std::move(*workload));
}

std::optional<Workload> Assembler::compose(Assembly& assembly, Time now) {
  assembly.ours = is_ours(assembly);
  assembly.stuck_pod = PodId::None;
  assembly.is_stuck = false;
  Workload workload;
  if (assembly.ours) {
    workload = workload_of(assembly);
    follow_group(assembly, workload);
    await_stuck_pod(assembly, workload);
  }
  // New pods would start on that admission, so it counts until it is taken back.
  if (assembly.identity->kind == Identity::Kind::PodGroup && !assembly.casting &&
      assembly.recorded_admission() && phase_of(assembly) == dialects::Phase::Failed)
    workload = {.blocker = Blocker{Blocker::Kind::Incomplete, "has lost all its pods"},
                .evictable = false};
  const bool has_nothing = workload.root.size() == 0 && !workload.blocker;
  // Increments run on when the pods of the minimum have succeeded.
  const bool may_have_increments = assembly.casting && assembly.casting->has_gang && assembly.ours;
  if ((has_nothing && !may_have_increments) || (assembly.record && assembly.record->finished()))
    return std::nullopt;
  if (assembly.annex) follow_annex(assembly, workload);
  await_owner(assembly, workload, now);
  workload.name = assembly.identity->key();
  workload.shunned_nodes = assembly.is_lone_annex() || assembly.is_increment()
                               ? assembly.pods.begin()->second->home->shunned_nodes
                               : assembly.shunned_nodes;
  workload.pod_priority = workload.priority;
  hyper_nodes_.resolve(workload);
  if (!assembly.queue.empty()) assembly::enrol(assembly, book_, caps_, settings_, workload);
  add_timing(assembly, workload);
  heed_protection(assembly, workload);
  if (assembly.tenant) enrol_tenant(assembly, workload);
  workload.has_controller = has_controller(assembly);
  if (assembly.needs_queue) {
    workload.blocker = {
        Blocker::Kind::Misconfigured,
        "needs a queue, which the label " + std::string(dialects::kQueueNameLabel) + " names"};
  }
  if (assembly.adds_to_gang()) follow_gang(*assemblies_by_id_.at(assembly.annex->parent), workload);
  if (may_have_increments) share_terms(assembly, workload);
  return has_nothing ? std::nullopt : std::optional(std::move(workload));
}

void Assembler::share_terms(Assembly& gang, const Workload& workload) {
  GangTerms terms = terms_of(gang, workload);
  if (terms == gang.casting->terms) return;
  gang.casting->terms = std::move(terms);
  for (const WorkloadId id : gang.casting->annexes) {
    if (Assembly& annex = *assemblies_by_id_.at(id); annex.is_increment()) mark_changed(annex);
  }
}

const PodRecord* Assembler::pod(const std::string& key) const {
  const std::string_view whole = key;
  const size_t slash = whole.find('/');
  if (slash == std::string_view::npos) return nullptr;
  return pods_.find(PodStore::Name(whole.substr(0, slash), whole.substr(slash + 1)));
}

const Assembly* Assembler::assembly(WorkloadId id) const {
  const auto entry = assemblies_by_id_.find(id);
  return entry == assemblies_by_id_.end() ? nullptr : entry->second;
}

}  // namespace muster::assembly
