#include "assembly/assembler.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "assembly/enrolment.h"
#include "assembly/workloads.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using dialects::Pod;

constexpr size_t kMaxShunnedNodes = 64;

Identity identity_of(const Pod& pod) {
  const std::string& space = pod.metadata.space;
  if (!pod.membership.group.empty()) return {space, pod.membership.group, Identity::Kind::PodGroup};
  if (pod.owner && pod.owner->kind == dialects::kJobOwner) {
    return {space, pod.owner->name, Identity::Kind::Job};
  }
  return {space, pod.metadata.name, Identity::Kind::Pod};
}

// Most changes to a pod, its bind among them, leave its workload as it is.
bool same_member(const Pod& left, const Pod& right) {
  const auto state = [](const Pod& pod) {
    return std::tuple(pod.live(), pod.phase == dialects::Phase::Succeeded, pod.rejected);
  };
  const auto ties = [](const Pod& pod) {
    return std::tie(pod.completion_index, pod.spec.priority, pod.spec.network, pod.spec.scheduler,
                    pod.owner, pod.membership, pod.queueing, pod.spec.awaits_release,
                    pod.handed_node);
  };
  return state(left) == state(right) && ties(left) == ties(right);
}

}  // namespace

void Assembler::set(dialects::Object object) {
  using namespace dialects;
  book_.set(object);
  std::visit(Overloaded{
                 [&](Pod& pod) { set_pod(std::move(pod)); },
                 [&](Job& job) { set_job(std::move(job)); },
                 [&](NodeObject& node) { engine_.set_node(std::move(node.node)); },
                 [&](TopologyObject& topology) {
                   if (!topology.problem.empty()) return remove(object);
                   engine_.set_topology(std::move(topology.topology));
                 },
                 [&](Namespace& space) {
                   engine_.set_namespace(space.metadata.name, space.labels);
                   mark_namespace(space.metadata.name);
                 },
                 [&](WorkloadObject& workload) { set_record(std::move(workload)); },
                 [&](Claim& claim) { derive_all(storage_.set(std::move(claim))); },
                 [&](Volume& volume) { derive_all(storage_.set(std::move(volume))); },
                 [&](const auto& /*policy*/) { set_policy(object, true); },
             },
             object);
}

void Assembler::remove(const dialects::Object& object) {
  using namespace dialects;
  const Metadata& metadata = metadata_of(object);
  book_.remove(object);
  std::visit(Overloaded{
                 [&](const Pod&) { remove_pod(metadata.key()); },
                 [&](const Job&) { remove_job(metadata); },
                 [&](const NodeObject&) { engine_.remove_node(metadata.name); },
                 [&](const TopologyObject&) { engine_.remove_topology(metadata.name); },
                 [&](const Namespace&) { engine_.set_namespace(metadata.name, {}); },
                 [&](const Claim& claim) { derive_all(storage_.remove(claim)); },
                 [&](const Volume& volume) { derive_all(storage_.remove(volume)); },
                 [&](const WorkloadObject&) { remove_record(metadata.key()); },
                 [&](const auto& /*policy*/) { set_policy(object, false); },
             },
             object);
}

void Assembler::set_pod(Pod pod) {
  const std::string key = pod.metadata.key();
  if (const PodRecord* known = this->pod(key);
      known && known->pod.metadata.uid != pod.metadata.uid) {
    remove_pod(key);
  }
  const auto [entry, added] = pod_ids_.try_emplace(key, PodId{last_id_ + 1});
  last_id_ += added ? 1 : 0;
  PodRecord& record = pods_[entry->second];
  record.id = entry->second;

  const bool was_nominated = !record.pod.nominated_node.empty();
  const bool moves = added || !same_member(record.pod, pod);
  count_waiting(record, -1);
  if (moves) leave(record);
  storage_.remove_user(record.id, record.pod);
  if (!added) caps_.count(record.pod, -1);
  pod.spec.shape = shapes_.intern(*pod.spec.shape);
  record.pod = std::move(pod);
  storage_.add_user(record.id, record.pod);
  caps_.count(record.pod, 1);
  if (moves) enrol(record);
  count_waiting(record, 1);
  if (record.assembly) changes_.pods.push_back(record.id);

  derive(record);
  occupy(record, was_nominated);
}

void Assembler::remove_pod(const std::string& key) {
  const auto entry = pod_ids_.find(key);
  if (entry == pod_ids_.end()) return;
  const PodId id = entry->second;
  pod_ids_.erase(entry);
  PodRecord& record = pods_.at(id);
  Assembly* assembly = record.assembly;
  if (assembly) changes_.pods.push_back(id);
  count_waiting(record, -1);
  leave(record);
  storage_.remove_user(id, record.pod);
  caps_.count(record.pod, -1);
  engine_.remove_occupant(id);
  if (assembly && assembly->identity->kind == Identity::Kind::PodGroup && record.rank &&
      !record.retired) {
    record.pod.metadata.deleting = true;
    assembly->departed.push_back(std::move(record));
  }
  pods_.erase(id);
}

void Assembler::set_job(dialects::Job job) {
  Assembly& assembly = assembly_for({job.metadata.space, job.metadata.name, Identity::Kind::Job});
  job.pods.shape = shapes_.intern(*job.pods.shape);
  assembly.job = std::make_unique<dialects::Job>(std::move(job));
  mark_changed(assembly);
}

void Assembler::remove_job(const dialects::Metadata& job) {
  Assembly& assembly = assembly_for({job.space, job.name, Identity::Kind::Job});
  assembly.job.reset();
  mark_changed(assembly);
}

// The engine goes by the address of a profile, so one that has not changed is kept.
void Assembler::derive(PodRecord& record) {
  const Pod& pod = record.pod;
  PodProfile profile{pod.spec.shape, pod.metadata.space, pod.spec.labels};
  std::optional<Blocker> hindrance;
  if (!pod.spec.claims.empty()) {
    PodShape shape = *pod.spec.shape;
    hindrance = storage_.constrain(pod, shape, profile.labels);
    profile.shape = shapes_.intern(shape);
  }
  // A gate's owner can lift it only from a pod that exists, so it does not hold a template back.
  if (!pod.spec.gates.empty() && !pod.metadata.uid.empty()) {
    hindrance = {Blocker::Kind::Held, "is held by the scheduling gate " + pod.spec.gates[0]};
  }
  if (!pod.spec.problem.empty()) hindrance = {Blocker::Kind::Invalid, pod.spec.problem};
  if (record.assembly && !record.steered && !hindrance) {
    hindrance = {Blocker::Kind::Held, "is left to the scheduler " + pod.spec.scheduler};
  }
  if (pod.bound()) hindrance.reset();

  const bool same_profile = record.profile && *record.profile == profile;
  if (same_profile && hindrance == record.hindrance) return;
  if (!same_profile) record.profile = std::make_shared<PodProfile>(std::move(profile));
  record.hindrance = std::move(hindrance);
  if (record.assembly) mark_changed(*record.assembly);
}

void Assembler::derive_all(const std::vector<PodId>& pods) {
  for (const PodId id : pods) {
    // A mould goes by the id of its assembly.
    if (const auto user = assemblies_by_id_.find(static_cast<WorkloadId>(id));
        user != assemblies_by_id_.end()) {
      mark_changed(*user->second);
      continue;
    }
    PodRecord& record = pods_.at(id);
    derive(record);
    occupy(record, false);
  }
}

// A waiting pod of ours is left alone: its slot, if it has one, is the engine's own doing.
void Assembler::occupy(const PodRecord& record, bool was_nominated) {
  using State = Occupant::State;
  const Pod& pod = record.pod;
  const bool handed = record.steered && pod.live() && !pod.handed_node.empty();
  if ((pod.bound() && !pod.ended()) || handed) {
    const State state = pod.metadata.deleting ? State::Terminating : State::Bound;
    engine_.set_occupant(record.id, {pod.bound() ? pod.spec.node : pod.handed_node, record.profile,
                                     state, 0, pod.spec.grace_period});
  } else if (!record.steered && pod.live() && !pod.nominated_node.empty()) {
    engine_.set_occupant(record.id, {pod.nominated_node, record.profile, State::Nominated,
                                     pod.spec.priority.value_or(0)});
  } else if (pod.ended() || !pod.handed_node.empty() || (was_nominated && !record.steered)) {
    engine_.remove_occupant(record.id);
  }
}

// Any Job may turn out to be queued, so all Jobs have their pods.
void Assembler::enrol(PodRecord& record) {
  const Pod& pod = record.pod;
  const Identity identity = identity_of(pod);
  const bool queued = !pod.queueing.queue.empty() || identity.kind == Identity::Kind::Job;
  record.steered = pod.spec.scheduler == settings_.scheduler_name ||
                   (queued && (pod.spec.awaits_release || !pod.handed_node.empty()));
  if (!record.steered && !queued) return;
  Assembly& assembly = assembly_for(identity);
  record.assembly = &assembly;
  assembly.pods.emplace(record.id, &record);
  std::vector<std::string>& shunned = assembly.shunned_nodes;
  if (pod.rejected && pod.bound() && std::ranges::count(shunned, pod.spec.node) == 0) {
    if (shunned.size() == kMaxShunnedNodes) shunned.erase(shunned.begin());
    shunned.push_back(pod.spec.node);
  }
  mark_changed(assembly);
}

void Assembler::leave(PodRecord& record) {
  Assembly* assembly = std::exchange(record.assembly, nullptr);
  if (!assembly) return;
  assembly->pods.erase(record.id);
  mark_changed(*assembly);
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

void Assembler::mark_namespace(const std::string& space) {
  for (auto entry = assemblies_.lower_bound({space, ""});
       entry != assemblies_.end() && entry->first.space == space; ++entry) {
    mark_changed(entry->second);
  }
}

Changes Assembler::flush() {
  follow_queues();
  for (const WorkloadId id : changes_.workloads) {
    Assembly& assembly = *assemblies_by_id_.at(id);
    file_under_queue(assembly);
    cast_mould(assembly);
    rebuild(assembly);
    assembly.changed = false;
    if (assembly.job || !assembly.pods.empty() || !assembly.workloads.empty()) continue;
    assemblies_by_id_.erase(id);
    assemblies_.erase(assemblies_.find(*assembly.identity));
  }
  caps_.tell(engine_);
  std::vector<WorkloadId>& touched = changes_.touched = changes_.workloads;
  for (const PodId id : changes_.pods) {
    if (const PodRecord* record = pod(id); record && record->assembly)
      touched.push_back(record->assembly->id);
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  return std::exchange(changes_, {});
}

bool Assembler::is_ours(const Assembly& assembly) const {
  const dialects::Job* job = assembly.job.get();
  if (job && !job->membership.group.empty()) return false;
  return !assembly.queue.empty() || (job && job->pods.scheduler == settings_.scheduler_name) ||
         std::ranges::any_of(assembly.pods, [&](const auto& entry) {
           return entry.second->pod.spec.scheduler == settings_.scheduler_name;
         });
}

void Assembler::rebuild(Assembly& assembly) {
  assembly.ours = is_ours(assembly);
  Workload workload;
  if (assembly.ours) {
    switch (assembly.identity->kind) {
      case Identity::Kind::Pod:
        workload = pod_workload(assembly);
        break;
      case Identity::Kind::Job:
        workload = job_workload(assembly);
        break;
      case Identity::Kind::PodGroup:
        workload = group_workload(assembly);
        break;
      case Identity::Kind::Workload:
        workload = foreign_workload(assembly);
        break;
    }
  }
  const bool has_nothing = workload.root.members.empty() && workload.root.children.empty();
  if ((has_nothing && !workload.blocker) || (assembly.record && assembly.record->finished())) {
    engine_.remove_workload(assembly.id);
    return;
  }
  workload.name = assembly.identity->key();
  workload.shunned_nodes = assembly.shunned_nodes;
  workload.pod_priority = workload.priority;
  if (!assembly.queue.empty()) assembly::enrol(assembly, book_, caps_, settings_, workload);
  if (assembly.needs_queue) {
    workload.blocker = {
        Blocker::Kind::Misconfigured,
        "needs a queue, which the label " + std::string(dialects::kQueueNameLabel) + " names"};
  }
  engine_.set_workload(assembly.id, std::move(workload));
}

const PodRecord* Assembler::pod(PodId id) const {
  const auto record = pods_.find(id);
  return record == pods_.end() ? nullptr : &record->second;
}

const PodRecord* Assembler::pod(const std::string& key) const {
  const auto id = pod_ids_.find(key);
  return id == pod_ids_.end() ? nullptr : pod(id->second);
}

const Assembly* Assembler::assembly(WorkloadId id) const {
  const auto entry = assemblies_by_id_.find(id);
  return entry == assemblies_by_id_.end() ? nullptr : entry->second;
}

}  // namespace muster::assembly
