// The assembler's part in casting: it moves the pods, and keeps the annexes.
#include <fmt/format.h>

#include "assembly/assembler.h"
#include "assembly/casting/growth.h"
#include "assembly/workloads.h"
#include "dialects/volcano/sponsorship.h"

namespace muster::assembly {
namespace {

using namespace dialects;

bool is_cast(const Assembly& assembly) {
  if (!assembly.job) return assembly.framework || assembly.group;
  const Job& job = *assembly.job;
  if (!job.problem.empty() || job.ended()) return false;
  return job.is_gang() || !assembly.queue.empty() ? job.queueing.elastic
                                                  : static_cast<bool>(assembly.tenant);
}

Cast refuse(std::optional<Blocker> cause) { return {.gang = {.blocker = std::move(cause)}}; }

std::optional<Blocker> fault_of_group(const Assembly& assembly, const Stage& stage) {
  const PodGroup* group = assembly.group.get();
  if (!group->problem.empty()) return Blocker{.message = group->problem};
  if (assembly.annex && group->type() == kGroupListType &&
      !group->entries.contains(assembly.annex->pod_set)) {
    return Blocker{.message = fmt::format("the Workload {} has no pod group {}",
                                          group->metadata.name, assembly.annex->pod_set)};
  }
  if (assembly.annex || !group->owner) return std::nullopt;
  for (size_t depth = 0; depth <= kMaxGroupDepth && group->owner; ++depth) {
    const std::string& name = group->owner->name;
    const Assembly* parent = stage.find(Identity::of(group->metadata.space, name, kCompositeType));
    if (!parent || !parent->group) {
      return Blocker{Blocker::Kind::Incomplete,
                     fmt::format("waits for its CompositePodGroup {}, which does not exist", name)};
    }
    group = parent->group.get();
  }
  return Blocker{.message = fmt::format("the groups above it form a cycle, or are over {} deep",
                                        kMaxGroupDepth)};
}

Cast choose_cast(Assembly& assembly, const Records& pods, const Stage& stage) {
  if (assembly.job) return cast_job(assembly, pods, stage);
  if (assembly.group) {
    if (pods.empty()) return {};
    if (const std::optional<Blocker> fault = fault_of_group(assembly, stage)) return refuse(fault);
    const bool is_list = assembly.group->type() == kGroupListType && !assembly.annex;
    return is_list ? cast_replicas(assembly, pods) : cast_group(assembly, pods, stage);
  }
  const Framework& framework = *assembly.framework;
  if (framework.is_application && !framework.problem.empty())
    return refuse(Blocker{Blocker::Kind::Fatal, framework.problem});
  if (framework.gang == Gang::None) {
    Cast cast = cast_one_by_one(pods);
    if (!framework.problem.empty() && pods.empty())
      cast.gang.blocker = {.message = framework.problem};
    return cast;
  }
  if (framework.gang == Gang::PerReplica && !assembly.annex && framework.problem.empty())
    return cast_replicas(assembly, pods);
  if (framework.ended() || framework.metadata.deleting) return refuse(std::nullopt);
  if (!framework.problem.empty()) return refuse(Blocker{.message = framework.problem});
  return cast_roles(assembly, pods, stage);
}

// Such a group outlasts its pods, since more of them will come.
void follow_controller(const Assembly& group, const Records& pods, const Stage& stage) {
  const std::optional<Owner> first = pods.empty() ? std::nullopt : pods[0]->pod.controller();
  const auto has_it = [&](const PodRecord* record) { return record->pod.controller() == first; };
  const Assembly* controller = group.annex && group.framework ? &group : nullptr;
  if (!controller && first && std::ranges::all_of(pods, has_it))
    controller = stage.find(Identity::of(group.identity->space, first->name, first->kind));
  const Submission* owner = controller ? controller->submission() : nullptr;
  group.casting->controller_phase = owner ? std::optional(owner->phase) : std::nullopt;
  group.casting->is_controlled_by_job = owner && controller->job;
}

}  // namespace

Stage Assembler::stage_at(Time now) {
  return {engine_, settings_, health_, thrift_.shapes(), assemblies_, now};
}

void Assembler::regroup(WorkloadId id, const std::vector<int>& avoided) {
  const auto known = assemblies_by_id_.find(id);
  if (known == assemblies_by_id_.end() || !known->second->casting) return;
  known->second->casting->avoided = {avoided.begin(), avoided.end()};
  mark_changed(*known->second);
}

void Assembler::add_arrivals(Time now) {
  for (const PodId id : std::exchange(arrivals_, {})) {
    PodRecord* record = pods_.find(id);
    if (!record || !std::exchange(record->is_arriving, false) || !record->home) continue;
    Assembly& home = *record->home;
    std::optional<Cast::Extra> extra =
        is_settled(home) ? grow(home, *record, stage_at(now)) : std::nullopt;
    extra ? static_cast<void>(home.casting->annexes.insert(keep_annex(home, *extra, now).id))
          : mark_changed(home);
  }
}

void Assembler::cast_changed(Time now) {
  add_arrivals(now);
  for (const PodId id : changes_.pods) {
    const PodRecord* record = pod(id);
    if (record && record->running() && record->home &&
        (record->home->casting && record->home->casting->awaits_bind))
      mark_changed(*record->home);
  }
  bool has_cast = false;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < changes_.workloads.size(); ++next) {
    const Assembly* assembly = assemblies_by_id_.at(changes_.workloads[next]);
    if (assembly->annex && !assembly->is_lone_annex() && !assembly->annex->increment->rule)
      mark_changed(*assemblies_by_id_.at(assembly->annex->parent));
  }
  for (to_cast_ = changes_.workloads; !to_cast_.empty();) {
    for (const WorkloadId id : std::exchange(to_cast_, {})) {
      Assembly& assembly = *assemblies_by_id_.at(id);
      if (assembly.is_application()) follow_application(assembly, now);
      if (!assembly.annex) follow_owner(assembly);
      file_under_queue(assembly);
      if (assembly.annex || (!assembly.casting && !is_cast(assembly))) continue;
      has_cast = true;
      cast_home(assembly, now);
    }
  }
  if (!has_cast) return;
  for (const WorkloadId id : changes_.workloads) file_under_queue(*assemblies_by_id_.at(id));
}

void Assembler::cast_home(Assembly& home, Time now) {
  Records pods;
  pods.reserve(home.pods.size() + home.extras.size());
  for (const auto& [id, record] : home.pods) pods.push_back(record);
  for (const auto& [id, record] : home.extras) pods.push_back(record);
  std::ranges::inplace_merge(pods, pods.begin() + std::ssize(home.pods), {}, &PodRecord::id);
  if (is_cast(home) && is_ours(home)) return cast(home, pods, now);
  for (PodRecord* record : pods) move(*record, home);
  forget_casting(home);
}

void Assembler::cast(Assembly& assembly, const Records& pods, Time now) {
  const Submission& owner = *assembly.submission();
  if (assembly.casting && assembly.casting->uid != owner.metadata.uid) forget_casting(assembly);
  if (!assembly.casting) assembly.casting = std::make_unique<Casting>(Casting{owner.metadata.uid});
  Casting& casting = *assembly.casting;
  casting.framework = assembly.framework;
  if (const PodGroup* sponsor =
          assembly.framework && !assembly.volcano_job() ? sponsor_of(assembly) : nullptr)
    casting.framework =
        std::make_shared<Framework>(volcano::sponsored(*assembly.framework, *sponsor));
  cast_role_moulds(assembly);
  cast_mould(assembly);
  if (assembly.is_group()) follow_controller(assembly, pods, stage_at(now));
  Cast cast = choose_cast(assembly, pods, stage_at(now));
  if (!cast.has_gang) back_off_replicas(assembly, cast, now);
  const int vacant = cast.has_gang ? 0 : keep_places_of_replicas(assembly, cast, stage_at(now));
  engine_.set_vacant_replicas(assembly.id, vacant, now);
  absl::flat_hash_set<const PodRecord*> in_annexes;
  for (const Cast::Extra& extra : cast.extras)
    in_annexes.insert(extra.pods.begin(), extra.pods.end());
  for (PodRecord* record : pods) {
    if (!in_annexes.contains(record)) move(*record, assembly);
  }
  casting.gang = std::move(cast.gang);
  casting.has_gang = cast.has_gang;
  casting.awaits_bind = cast.awaits_bind;
  casting.is_settled = cast.is_settled;
  casting.growth = std::move(cast.growth);
  assembly.is_application() ? alarms_.set_by(assembly.id, cast.wake)
                            : alarms_.set(assembly.id, cast.wake);

  const absl::btree_set<WorkloadId> former = std::exchange(casting.annexes, {});
  for (Cast::Extra& extra : cast.extras) {
    const Assembly& annex = keep_annex(assembly, extra, now);
    casting.annexes.insert(annex.id);
    casting.awaits_bind |= annex.casting && annex.casting->awaits_bind;
  }
  for (const WorkloadId id : former) {
    if (!casting.annexes.contains(id)) drop_annex(id, assembly.id);
  }
}

Assembly& Assembler::keep_annex(const Assembly& parent, Cast::Extra& extra, Time now) {
  Annex& terms = extra.annex;
  terms.parent = parent.id;
  terms.queueing = parent.queue.empty() ? *extra.pods[0]->pod.queueing : *parent.queueing();
  if (!parent.queue.empty()) terms.queueing.queue = parent.queue;
  if (!parent.casting->has_gang) terms.time_wishes = parent.time_wishes();
  if (parent.casting->has_gang || parent.group) terms.tenant = parent.tenant;
  if (parent.group) terms.priority = priority_of(*parent.group);
  if (parent.annex) {
    if (!terms.blocker) terms.blocker = parent.annex->blocker;
    if (parent.annex->priority) terms.priority = parent.annex->priority;
  }

  Assembly* former = extra.pods[0]->assembly;
  Assembly& annex = *former->identity == extra.identity ? *former : assembly_for(extra.identity);
  if (!annex.annex || *annex.annex != terms) {
    annex.annex = std::make_unique<Annex>(std::move(terms));
    mark_changed(annex);
  }
  if (annex.is_lone_annex() || annex.is_increment()) {
    for (PodRecord* record : extra.pods) move(*record, annex);
    return annex;
  }
  if (extra.identity.kind == Identity::Kind::PodGroup) {
    annex.framework = parent.framework;
    annex.group = parent.group;
  }
  for (PodRecord* record : extra.pods) {
    if (record->assembly == record->home) move(*record, annex);
  }
  mark_changed(annex);
  file_under_queue(annex);
  cast(annex, extra.pods, now);
  return annex;
}

void Assembler::drop_annex(WorkloadId id, WorkloadId parent) {
  const auto entry = assemblies_by_id_.find(id);
  if (entry == assemblies_by_id_.end()) return;
  Assembly& annex = *entry->second;
  if (!annex.annex || annex.annex->parent != parent) return;
  if (annex.identity->kind == Identity::Kind::PodGroup) {
    annex.framework.reset();
    annex.group.reset();
  }
  annex.annex.reset();
  forget_casting(annex);
  mark_changed(annex);
  to_cast_.push_back(id);
}

void Assembler::forget_casting(Assembly& assembly) {
  const std::unique_ptr<Casting> casting = std::move(assembly.casting);
  if (!casting) return;
  engine_.set_vacant_replicas(assembly.id, 0, {});
  for (auto& [name, section] : casting->sections) forget_user(section.mould);
  for (const WorkloadId id : casting->annexes) drop_annex(id, assembly.id);
  assembly.departed.clear();
}

void Assembler::move(PodRecord& record, Assembly& to) {
  Assembly& from = *record.assembly;
  if (&from == &to) return;
  count_waiting(record, -1);
  from.pods.erase(record.id);
  to.pods.emplace(record.id, &record);
  record.assembly = &to;
  count_waiting(record, 1);
  if (&to == record.home) {
    to.extras.erase(record.id);
  } else {
    record.home->extras.emplace(record.id, &record);
  }
  if (to.is_lone_annex() && !to.is_increment()) record.first_rank = 0;
  if (!is_settled(from)) mark_changed(from);
  mark_changed(to);
}

void Assembler::cast_role_moulds(Assembly& assembly) {
  if (!assembly.framework || assembly.framework->gang == Gang::None) return;
  std::map<std::string, Section>& sections = assembly.casting->sections;
  for (auto& [name, section] : sections) forget_user(section.mould);
  const Framework& framework = *assembly.casting->framework;
  for (const dialects::Role& role : framework.roles)
    shape_mould(sections[role.name].mould, framework.new_pod(role), assembly, role.name,
                role.count());
}

std::optional<int32_t> Assembler::priority_of(const PodGroup& group) const {
  if (group.priority || group.priority_class.empty()) return group.priority;
  PodTemplate pods{.common = Boxed(PodCommon{.priority_class = group.priority_class})};
  classes_.admit(pods, {});
  return pods.common->priority;
}

// Where a Job or a framework is the gang, the group that its pods name adds its terms.
void Assembler::follow_group(const Assembly& assembly, Workload& workload) const {
  if (assembly.volcano_job() || assembly.is_lone_annex() || assembly.is_increment()) return;
  const PodGroup* group = assembly.group ? assembly.group.get() : sponsor_of(assembly);
  if (!group && !assembly.pods.empty()) {
    const std::optional<GroupLink>& link = assembly.pods.rbegin()->second->pod.spec.common->link;
    if (!link || link->type == kApplicationType) return;
    const Assembly* named =
        this->assembly(Identity::of(assembly.identity->space, link->name, link->type));
    if (!named || !named->group) {
      if (assembly.waiting_pods == 0) return;
      workload.blocker.reset();
      return block(workload, {Blocker::Kind::Incomplete,
                              fmt::format("waits for its {} {}, which does not exist",
                                          link->type.substr(0, link->type.find('.')), link->name)});
    }
    group = named->group.get();
    Group& root = workload.root;
    if (root.minimum && group->minimum > 1) {
      root.minimum = group->minimum;
      check_complete(workload, root.size(), group->minimum);
    }
    if (root.wish.level.empty() && !group->topology_key.empty()) {
      root.wish.kind = TopologyWish::Kind::None;
      confine(root, one_domain_of(group->topology_key));
    }
  }
  if (!group) return;
  workload.evictable &= group->preemptable;
  workload.priority = priority_of(*group).value_or(workload.priority);
  workload.preempts &= group->preempts && classes_.lets_preempt(group->priority_class);
}

}  // namespace muster::assembly
