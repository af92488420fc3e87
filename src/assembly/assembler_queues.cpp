// The assembler's part in queues: their objects, and the Workloads that record their admissions.
#include "assembly/assembler.h"
#include "assembly/enrolment.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

Identity identity_of(const WorkloadObject& workload) {
  const Metadata& metadata = workload.metadata;
  if (workload.of_group) return {metadata.space, metadata.name, Identity::Kind::PodGroup};
  const Owner owner = workload.owners.empty() ? Owner{} : workload.owners[0];
  if (owner.kind == kJobOwner) return {metadata.space, owner.name, Identity::Kind::Job};
  if (owner.kind == "Pod") return {metadata.space, owner.name, Identity::Kind::Pod};
  return {metadata.space, metadata.name, Identity::Kind::Workload};
}

}  // namespace

void Assembler::set_record(WorkloadObject workload) {
  const std::string key = workload.metadata.key();
  remove_record(key);
  Assembly& assembly = assembly_for(identity_of(workload));
  assembly.record = nullptr;
  assembly.workloads.push_back(std::move(workload));
  assemblies_by_record_[key] = &assembly;
  mark_changed(assembly);
}

void Assembler::remove_record(const std::string& key) {
  const auto entry = assemblies_by_record_.extract(key);
  if (!entry) return;
  Assembly& assembly = *entry.mapped();
  assembly.record = nullptr;
  std::erase_if(assembly.workloads,
                [&](const WorkloadObject& one) { return one.metadata.key() == key; });
  mark_changed(assembly);
}

void Assembler::set_policy(const Object& object, bool exists) {
  const Metadata& metadata = metadata_of(object);
  const auto set_class = [&](const auto& known) {
    exists ? classes_.set(known) : classes_.remove(known);
    mark_queued();
  };
  std::visit(
      Overloaded{
          [&](const PriorityClass& known) { set_class(known); },
          [&](const RuntimeClass& known) { set_class(known); },
          [&](const WorkloadPriorityClass&) { mark_queued(); },
          [&](const ResourceQuota& quota) {
            if (exists ? caps_.set(quota) : caps_.remove(metadata)) recount_caps(metadata.space);
          },
          [&](const BudgetObject& known) {
            const bool usable = exists && known.problem.empty();
            engine_.set_budget(metadata.key(), usable ? std::optional(known.budget) : std::nullopt);
          },
          [&](const LocalQueue& queue) {
            exists ? engine_.accounts().open(metadata.key(), queue.spec.weight, queue.past_usage)
                   : engine_.accounts().close(metadata.key());
          },
          [](const auto& /*the book's alone*/) {},
      },
      object);
}

void Assembler::recount_caps(const std::string& space) {
  caps_.forget_pods(space);
  for (const auto& [id, record] : pods_) {
    if (record.pod.metadata.space == space) caps_.count(record.pod, 1);
  }
  mark_namespace(space);
}

void Assembler::mark_queued() {
  for (const auto& [queue, members] : queued_) {
    for (const WorkloadId id : members) mark_changed(*assemblies_by_id_.at(id));
  }
}

void Assembler::follow_queues() {
  if (std::optional<QueueForest> forest = book_.settle()) engine_.set_queues(std::move(*forest));
  for (const std::string& key : book_.take_rerouted()) {
    const size_t slash = key.find('/');
    if (key.substr(slash + 1) == kDefaultQueue) mark_namespace(key.substr(0, slash));
    if (!queued_.contains(key)) continue;
    for (const WorkloadId id : queued_[key]) mark_changed(*assemblies_by_id_.at(id));
  }
}

void Assembler::file_under_queue(Assembly& assembly) {
  const std::string before = assembly.queue;
  find_queue(assembly, book_, settings_.scheduler_name);
  if (assembly.queue == before) return;
  const std::string prefix = assembly.identity->space + '/';
  if (!before.empty()) {
    queued_[prefix + before].erase(assembly.id);
    if (queued_[prefix + before].empty()) queued_.erase(prefix + before);
  }
  if (!assembly.queue.empty()) queued_[prefix + assembly.queue].insert(assembly.id);
}

void Assembler::cast_mould(Assembly& assembly) {
  const auto id = static_cast<PodId>(assembly.id);
  if (assembly.mould) storage_.remove_user(id, assembly.mould->pod);
  if (!assembly.job || assembly.queue.empty() || assembly.job->ended())
    return assembly.mould.reset();
  if (!assembly.mould) assembly.mould = std::make_unique<PodRecord>();
  Pod& pod = assembly.mould->pod = assembly.job->new_pod();
  classes_.admit(pod.spec);
  pod.spec.shape = shapes_.intern(*pod.spec.shape);
  storage_.add_user(id, pod);
  derive(*assembly.mould);
}

}  // namespace muster::assembly
