// The objects that own pods or group them.
#include <algorithm>

#include "assembly/assembler.h"
#include "assembly/casting/growth.h"
#include "assembly/enrolment.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// All that decides where its pods belong.
auto ties_of(const Assembly& assembly) {
  const Submission* own = assembly.submission();
  const auto is_linked = [](const Role& role) { return role.pods.common->link.has_value(); };
  const bool names_group =
      assembly.job
          ? assembly.job->pods.common->link.has_value()
          : assembly.framework && std::ranges::any_of(assembly.framework->roles, is_linked);
  return std::tuple(own ? std::optional(own->metadata.uid) : std::nullopt,
                    own ? own->owner : std::nullopt, own && !own->queueing.queue.empty(),
                    names_group, own && own->problem.empty(), own && own->ended(),
                    own && own->metadata.deleting,
                    assembly.framework && assembly.framework->resumes_parts && own->suspended);
}

bool is_train_job(const Assembly* assembly) {
  return assembly && assembly->framework && assembly->framework->draft;
}

// A TrainJob is set once more whenever its roles may have changed.
Framework as_decoded(Framework train_job) {
  train_job.roles.clear();
  train_job.problem.clear();
  return train_job;
}

}  // namespace

void Assembler::set_owner(Object object) {
  const Submission& owner = *submission_in(object);
  Assembly& assembly =
      assembly_for(Identity::of(owner.metadata.space, owner.metadata.name, owner.type()));
  const auto before = ties_of(assembly);
  const bool is_routine = keeps_quorum(assembly, object);
  give_owner(assembly, std::move(object));
  if (assembly.group) changes_.groups.push_back(assembly.id);
  if (is_routine) return;
  if (assembly.group) note_sponsor(*assembly.group, true);
  // A group's terms hold for the pods of others too.
  if (assembly.group || ties_of(assembly) != before) unsettle(*assembly.identity);
  mark_changed(assembly);
  // A TrainJob takes its roles from its JobSet.
  const Framework* own = assembly.framework.get();
  if (!own || !own->owner || own->draft || own->type() != kJobSetType) return;
  const Assembly* above =
      find(Identity::of(own->metadata.space, own->owner->name, own->owner->kind));
  if (is_train_job(above)) set_owner(as_decoded(*above->framework));
}

void Assembler::give_owner(Assembly& assembly, Object object) {
  assembly.had_submission = true;
  if (auto* job = std::get_if<Job>(&object)) {
    thrift_.share(job->pods);
    assembly.job = std::make_unique<Job>(std::move(*job));
  } else if (auto* framework = std::get_if<Framework>(&object)) {
    const Metadata& own = framework->metadata;
    const Assembly* job_set =
        framework->draft ? find(Identity::of(own.space, own.name, kJobSetType)) : nullptr;
    runtimes_.apply(*framework, job_set ? job_set->framework.get() : nullptr);
    assembly.framework = std::make_shared<Framework>(std::move(*framework));
  } else {
    assembly.group = std::make_shared<PodGroup>(std::get<PodGroup>(std::move(object)));
  }
}

// Its assembly is filed under no name, and counts as changed already so that no flush hears of it.
Workload Assembler::draft(Object owner, Time now) {
  Submission& work = *submission_in(owner);
  work.metadata.created = now;
  const Identity identity = Identity::of(work.metadata.space, work.metadata.name, work.type());
  Assembly assembly{
      .identity = &identity, .id = WorkloadId{++last_id_}, .changed = true, .is_draft = true};
  assemblies_by_id_[assembly.id] = &assembly;
  give_owner(assembly, std::move(owner));
  find_queue(assembly, book_, settings_);
  find_tenant(assembly);
  cast_home(assembly, now);
  cast_mould(assembly);
  furnish_for_moulds();
  const Blocker nothing{.message = is_ours(assembly)
                                       ? "has no gang to place"
                                       : "names no queue, and no scheduler that Muster answers to"};
  Workload workload = compose(assembly, now).value_or(Workload{.blocker = nothing});
  if (assembly.mould) forget_user(*assembly.mould);
  forget_casting(assembly);
  alarms_.erase(assembly.id);
  assemblies_by_id_.erase(assembly.id);
  return workload;
}

void Assembler::remove_owner(const Submission& owner) {
  Assembly* assembly = find(Identity::of(owner.metadata.space, owner.metadata.name, owner.type()));
  if (!assembly) return;
  if (assembly->group) note_sponsor(*assembly->group, false);
  if (assembly->framework) runtimes_.forget(*assembly->framework);
  assembly->job.reset();
  assembly->framework.reset();
  assembly->group.reset();
  unsettle(*assembly->identity);
  mark_changed(*assembly);
}

void Assembler::set_runtime(const TrainingRuntime& runtime, bool exists) {
  exists ? runtimes_.set(runtime) : runtimes_.remove(runtime);
  // A TrainJob that has its roles keeps them.
  for (const auto& [identity, assembly] : assemblies_) {
    if (is_train_job(&assembly) && assembly.framework->roles.empty())
      set_owner(as_decoded(*assembly.framework));
  }
}

void Assembler::note_groups(const PodRecord& record) {
  if (!record.pod.spec.common->link || !record.home) return;
  if (record.home->group) changes_.groups.push_back(record.home->id);
  for (const Identity& lead : record.lineage.leads) {
    if (const Assembly* group = find(lead); group && group->group)
      changes_.groups.push_back(group->id);
  }
}

}  // namespace muster::assembly
