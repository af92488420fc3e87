// The assembler's part in queues: their objects, and the Workloads that record their admissions.
#include <absl/strings/ascii.h>

#include "assembly/assembler.h"
#include "assembly/enrolment.h"
#include "assembly/travel.h"
#include "dialects/stored_pod_sets.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

Identity identity_of(const WorkloadObject& workload, const JobKinds& kinds) {
  const Metadata& metadata = workload.metadata;
  if (workload.of_group) return {metadata.space, metadata.name, Identity::Kind::PodGroup};
  const Owner owner = workload.owners.empty() ? Owner{} : workload.owners[0];
  constexpr std::array<std::string_view, 7> kRead = {
      kJobOwner,         "Pod",       kPodGroupType, kCompositeType, kCoschedulingType,
      kVolcanoGroupType, kPodGangType};
  if (std::ranges::count(kRead, owner.kind) > 0 || kinds.find(owner.kind))
    return Identity::of(metadata.space, owner.name, owner.kind);
  return {metadata.space, metadata.name, Identity::Kind::Workload};
}

// A Job's pods are created with their flavor's labels, and a webhook may leave such pods alone.
Labels likely_selector(const Assembly& assembly, const QueueBook& book) {
  if (!assembly.job || assembly.recorded_admission()) return {};
  const auto local = book.local_queues.find(assembly.identity->space + '/' + assembly.queue);
  if (local == book.local_queues.end()) return {};
  const auto queue = book.cluster_queues.find(local->second.spec.cluster_queue);
  if (queue == book.cluster_queues.end()) return {};
  for (const ResourceGroup& group : queue->second.spec.quota.groups) {
    for (const std::string& name : group.flavors) {
      const auto flavor = book.flavors.find(name);
      if (flavor == book.flavors.end()) continue;
      const Labels& labels = flavor->second.flavor.node_labels;
      if (labels != Labels{} && assembly.job->pods.shape->node_rules.may_select(labels))
        return labels;
    }
  }
  return {};
}

// Kueue writes a role's name in lower case.
void match_pod_sets(Assembly& assembly) {
  if (!assembly.record || !assembly.framework) return;
  WorkloadObject& record = assembly.workloads[assembly.record - assembly.workloads.data()];
  const std::vector<Role>& roles = assembly.framework->roles;
  for (const Role& role : roles) {
    const std::string stored = absl::AsciiStrToLower(role.name);
    if (stored != role.name && std::ranges::count(roles, stored, &Role::name) == 0 &&
        std::ranges::count(record.pod_sets, stored, &PodSetSpec::name) > 0)
      rename_pod_set(record, stored, role.name);
  }
}

}  // namespace

void Assembler::set_record(WorkloadObject workload) {
  const std::string key = workload.metadata.key();
  remove_record(key);
  Assembly& assembly = assembly_for(identity_of(workload, kinds_));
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
    dry_runs_.expire(metadata.space);
    mark_queued();
    for (auto& [identity, assembly] : assemblies_) {
      if (assembly.casting) mark_changed(assembly);
    }
  };
  std::visit(
      Overloaded{
          [&](const PriorityClass& known) { set_class(known); },
          [&](const RuntimeClass& known) { set_class(known); },
          [&](const LimitRange& known) { set_class(known); },
          [&](const WorkloadPriorityClass&) { mark_queued(); },
          [&](const ResourceQuota& quota) {
            if (exists ? caps_.set(quota) : caps_.remove(metadata)) recount_caps(metadata.space);
            // Its status may show room for a dry run that it has refused.
            dry_runs_.retry(metadata.space);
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

// One crash may be no fault of the workload, so that only keeps it away until a standby is up
// again.
void Assembler::set_brake(const BrakeObject& brake) {
  constexpr Duration kFirstBan = std::chrono::minutes(10);
  if (!settings_.own_namespace.empty() && brake.metadata.space != settings_.own_namespace) return;
  engine::Brake::Bans bans;
  for (const auto& [name, crashes] : brake.crashes)
    bans[name] = crashes.count == 1 ? crashes.last + kFirstBan : kNever;
  engine_.set_brake(brake.pauses, brake.evicted, std::move(bans));
  shelf_.brake = brake;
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
  forest_changed_ |= book_.settle();
  for (const std::string& key : book_.take_rerouted()) {
    const size_t slash = key.find('/');
    if (key.substr(slash + 1) == kDefaultQueue || key.substr(slash + 1) == kElasticQueue)
      mark_namespace(key.substr(0, slash));
    if (!queued_.contains(key)) continue;
    for (const WorkloadId id : queued_[key]) mark_changed(*assemblies_by_id_.at(id));
  }
}

void Assembler::file_under_queue(Assembly& assembly) {
  const std::string before = assembly.queue;
  find_queue(assembly, book_, settings_);
  match_pod_sets(assembly);
  find_destination(assembly, book_, settings_);
  find_tenant(assembly);
  if (assembly.queue == before) return;
  const std::string prefix = assembly.identity->space + '/';
  if (!before.empty()) {
    queued_[prefix + before].erase(assembly.id);
    if (queued_[prefix + before].empty()) queued_.erase(prefix + before);
  }
  if (!assembly.queue.empty()) queued_[prefix + assembly.queue].insert(assembly.id);
}

void Assembler::cast_mould(Assembly& assembly) {
  if (assembly.mould) forget_user(*assembly.mould);
  if (!assembly.job || (assembly.queue.empty() && !assembly.is_draft) || assembly.job->ended())
    return assembly.mould.reset();
  if (!assembly.mould) assembly.mould = std::make_unique<PodRecord>();
  shape_mould(*assembly.mould, assembly.job->new_pod(), assembly, {}, assembly.job->parallelism);
}

void Assembler::shape_mould(PodRecord& mould, Pod pod, Assembly& owner, const std::string& role,
                            int pods) {
  classes_.admit(pod.spec, pod.metadata.space);
  const ShapeRef written = pod.spec.shape;
  // A driver's own role is a real pod.
  const bool is_real =
      owner.framework && owner.framework->is_driver() && role == owner.framework->roles[0].name;
  if (owner.has_templates_in_use() && !is_real) {
    dry_runs_.mutate(pod, {owner.is_draft ? WorkloadId::None : owner.id, role,
                           owner.submission()->endpoint.api_version(),
                           likely_selector(owner, book_), owner.job && owner.recorded_admission()});
  }
  // An operator's webhook would take a dry run with this label for one of its own pods.
  if (owner.framework) owner.framework->add_name_label(pod);
  for (const auto& [resource, amount] : pod.spec.shape->requests) {
    if (written->requests[resource] == 0 &&
        std::ranges::count(owner.injected_resources, resource) == 0)
      owner.injected_resources.push_back(resource);
  }
  thrift_.share(pod, mould.pod);
  mould.pod = std::move(pod);
  mould.moulded_for = owner.id;
  mould.moulded_pods = pods;
  storage_.add_user(mould.user(), mould.pod);
  claims_.count_users(mould.pod, pods);
  derive(mould);
  // Its volumes and its claims are the worker's to have.
  if (owner.is_dispatched && mould.pod.spec.common->problem.empty()) mould.hindrance = {};
}

}  // namespace muster::assembly
