#include "assembly/assembler.h"

#include <algorithm>
#include <tuple>
#include <utility>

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
                    pod.owner, pod.membership);
  };
  return state(left) == state(right) && ties(left) == ties(right);
}

}  // namespace

void Assembler::set(dialects::Object object) {
  using namespace dialects;
  std::visit(
      Overloaded{
          [&](Pod& pod) { set_pod(std::move(pod)); },
          [&](Job& job) { set_job(std::move(job)); },
          [&](NodeObject& node) { engine_.set_node(std::move(node.node)); },
          [&](TopologyObject& topology) {
            if (!topology.problem.empty()) return remove(object);
            engine_.set_topology(std::move(topology.topology));
          },
          [&](Namespace& space) { engine_.set_namespace(space.metadata.name, space.labels); },
          [&](Claim& claim) { derive_all(storage_.set(std::move(claim))); },
          [&](Volume& volume) { derive_all(storage_.set(std::move(volume))); },
          [](const auto& /*unwatched*/) {},
      },
      object);
}

void Assembler::remove(const dialects::Object& object) {
  using namespace dialects;
  const Metadata& metadata = metadata_of(object);
  std::visit(Overloaded{
                 [&](const Pod&) { remove_pod(metadata.key()); },
                 [&](const Job&) { remove_job(metadata); },
                 [&](const NodeObject&) { engine_.remove_node(metadata.name); },
                 [&](const TopologyObject&) { engine_.remove_topology(metadata.name); },
                 [&](const Namespace&) { engine_.set_namespace(metadata.name, {}); },
                 [&](const Claim& claim) { derive_all(storage_.remove(claim)); },
                 [&](const Volume& volume) { derive_all(storage_.remove(volume)); },
                 [](const auto& /*unwatched*/) {},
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
  pod.spec.shape = shapes_.intern(*pod.spec.shape);
  record.pod = std::move(pod);
  storage_.add_user(record.id, record.pod);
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
  if (!pod.spec.gates.empty()) {
    hindrance = {Blocker::Kind::Held, "is held by the scheduling gate " + pod.spec.gates[0]};
  }
  if (!pod.spec.problem.empty()) hindrance = {Blocker::Kind::Invalid, pod.spec.problem};
  if (pod.bound()) hindrance.reset();

  const bool same_profile = record.profile && *record.profile == profile;
  if (same_profile && hindrance == record.hindrance) return;
  if (!same_profile) record.profile = std::make_shared<PodProfile>(std::move(profile));
  record.hindrance = std::move(hindrance);
  if (record.assembly) mark_changed(*record.assembly);
}

void Assembler::derive_all(const std::vector<PodId>& pods) {
  for (const PodId id : pods) {
    PodRecord& record = pods_.at(id);
    derive(record);
    occupy(record, false);
  }
}

// A waiting pod of ours is left alone: its slot, if it has one, is the engine's own doing.
void Assembler::occupy(const PodRecord& record, bool was_nominated) {
  using State = Occupant::State;
  const Pod& pod = record.pod;
  if (pod.bound() && !pod.ended()) {
    const State state = pod.metadata.deleting ? State::Terminating : State::Bound;
    engine_.set_occupant(record.id, {pod.spec.node, record.profile, state});
  } else if (!record.assembly && pod.live() && !pod.nominated_node.empty()) {
    engine_.set_occupant(record.id, {pod.nominated_node, record.profile, State::Nominated,
                                     pod.spec.priority.value_or(0)});
  } else if (pod.ended() || (was_nominated && !record.assembly)) {
    engine_.remove_occupant(record.id);
  }
}

void Assembler::enrol(PodRecord& record) {
  const Pod& pod = record.pod;
  if (pod.spec.scheduler != scheduler_name_) return;
  Assembly& assembly = assembly_for(identity_of(pod));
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

Changes Assembler::flush() {
  for (const WorkloadId id : changes_.workloads) {
    Assembly& assembly = *assemblies_by_id_.at(id);
    assembly.changed = false;
    if (assembly.job || !assembly.pods.empty()) {
      rebuild(assembly);
    } else {
      engine_.remove_workload(id);
      assemblies_by_id_.erase(id);
      assemblies_.erase(assemblies_.find(*assembly.identity));
    }
  }
  return std::exchange(changes_, {});
}

void Assembler::rebuild(Assembly& assembly) {
  const dialects::Job* job = assembly.job.get();
  assembly.ours = !assembly.pods.empty() ||
                  (job->membership.group.empty() && (job->pods.scheduler == scheduler_name_ ||
                                                     (job->suspended && !job->queue.empty())));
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
    }
  }
  if (!workload.blocker && workload.root.members.empty() && workload.root.children.empty()) {
    engine_.remove_workload(assembly.id);
    return;
  }
  workload.name = assembly.identity->key();
  workload.shunned_nodes = assembly.shunned_nodes;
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
