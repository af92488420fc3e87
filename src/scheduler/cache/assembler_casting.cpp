// The assembler's part in casting: it moves the pods, and keeps the annexes.
#include <fmt/format.h>

#include "dialects/volcano/owned_pod_group.h"
#include "scheduler/cache/cache.h"
#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using namespace dialects;

}  // namespace

SplitContext Cache::stage_at(Time now) {
  return {engine_, settings_, health_, interner_.shapes(), assemblies_, now};
}

void Cache::reselect_quorum(WorkloadId id, const std::vector<int>& avoided) {
  const auto known = assemblies_by_id_.find(id);
  if (known == assemblies_by_id_.end() || !known->second->gang_state) return;
  known->second->gang_state->avoided_ranks = {avoided.begin(), avoided.end()};
  mark_changed(*known->second);
}

void Cache::add_arrivals(Time now) {
  for (const PodId id : std::exchange(arrivals_, {})) {
    PodRecord* record = pods_.find(id);
    if (!record || !std::exchange(record->is_arriving, false) || !record->root_owner) continue;
    WorkloadEntry& home = *record->root_owner;
    std::optional<GangSplit::Child> child =
        is_stable(home) ? grow(home, *record, stage_at(now)) : std::nullopt;
    child ? static_cast<void>(home.gang_state->children.insert(keep_annex(home, *child, now).id))
          : mark_changed(home);
  }
}

void Cache::cast_changed(Time now) {
  add_arrivals(now);
  for (const PodId id : changes_.pods) {
    const PodRecord* record = pod(id);
    if (record && record->running() && record->root_owner &&
        (record->root_owner->gang_state && record->root_owner->gang_state->awaits_bind))
      mark_changed(*record->root_owner);
  }
  bool has_cast = false;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < changes_.workloads.size(); ++next) {
    const WorkloadEntry* entry = assemblies_by_id_.at(changes_.workloads[next]);
    if (entry->as_child && !entry->is_single_pod_child() && !entry->as_child->increment->rule)
      mark_changed(*assemblies_by_id_.at(entry->as_child->parent));
  }
  for (to_cast_ = changes_.workloads; !to_cast_.empty();) {
    for (const WorkloadId id : std::exchange(to_cast_, {})) {
      WorkloadEntry& entry = *assemblies_by_id_.at(id);
      if (entry.is_application()) follow_application(entry, now);
      if (!entry.as_child) follow_owner(entry);
      file_under_queue(entry);
      if (entry.as_child || (!entry.gang_state && !entry.owner->needs_split(entry))) continue;
      has_cast = true;
      cast_home(entry, now);
    }
  }
  if (!has_cast) return;
  for (const WorkloadId id : changes_.workloads) file_under_queue(*assemblies_by_id_.at(id));
}

void Cache::cast_home(WorkloadEntry& home, Time now) {
  PodRecords pods;
  pods.reserve(home.pods.size() + home.child_pods.size());
  for (const auto& [id, record] : home.pods) pods.push_back(record);
  for (const auto& [id, record] : home.child_pods) pods.push_back(record);
  std::ranges::inplace_merge(pods, pods.begin() + std::ssize(home.pods), {}, &PodRecord::id);
  if (home.owner->needs_split(home) && is_ours(home)) return cast(home, pods, now);
  for (PodRecord* record : pods) move(*record, home);
  forget_casting(home);
}

void Cache::cast(WorkloadEntry& entry, const PodRecords& pods, Time now) {
  const OwnerObject& owner = *entry.owner_object();
  if (entry.gang_state && entry.gang_state->uid != owner.metadata.uid) forget_casting(entry);
  if (!entry.gang_state)
    entry.gang_state = std::make_unique<GangState>(GangState{owner.metadata.uid});
  GangState& gang_state = *entry.gang_state;
  choose_split_roles(entry, sponsor_of(entry));
  cast_role_moulds(entry);
  cast_mould(entry);
  GangSplit split = split_pods(entry, pods, stage_at(now));
  if (!split.has_gang) back_off_replicas(entry, split, now);
  const int vacant = split.has_gang ? 0 : keep_places_of_replicas(entry, split, stage_at(now));
  engine_.set_missing_replicas(entry.id, vacant, now);
  absl::flat_hash_set<const PodRecord*> in_annexes;
  for (const GangSplit::Child& child : split.children)
    in_annexes.insert(child.pods.begin(), child.pods.end());
  for (PodRecord* record : pods) {
    if (!in_annexes.contains(record)) move(*record, entry);
  }
  gang_state.gang = std::move(split.gang);
  gang_state.has_gang = split.has_gang;
  gang_state.awaits_bind = split.awaits_bind;
  gang_state.is_stable = split.is_stable;
  gang_state.growth_rules = std::move(split.growth_rules);
  entry.is_application() ? alarms_.set_no_later_than(entry.id, split.next_deadline)
                         : alarms_.set(entry.id, split.next_deadline);

  const absl::btree_set<WorkloadId> former = std::exchange(gang_state.children, {});
  for (GangSplit::Child& child : split.children) {
    const WorkloadEntry& annex = keep_annex(entry, child, now);
    gang_state.children.insert(annex.id);
    gang_state.awaits_bind |= annex.gang_state && annex.gang_state->awaits_bind;
  }
  for (const WorkloadId id : former) {
    if (!gang_state.children.contains(id)) drop_annex(id, entry.id);
  }
}

WorkloadEntry& Cache::keep_annex(const WorkloadEntry& parent, GangSplit::Child& child, Time now) {
  ChildWorkload& terms = child.spec;
  terms.parent = parent.id;
  terms.queue_request =
      parent.queue.empty() ? *child.pods[0]->pod.queue_request : *parent.queue_request();
  if (!parent.queue.empty()) terms.queue_request.queue = parent.queue;
  if (!parent.gang_state->has_gang) terms.timing_options = parent.timing_options();
  if (parent.gang_state->has_gang || parent.group) terms.queue_placement = parent.queue_placement;
  if (parent.group) terms.priority = priority_of(*parent.group);
  if (parent.as_child) {
    if (!terms.blocker) terms.blocker = parent.as_child->blocker;
    if (parent.as_child->priority) terms.priority = parent.as_child->priority;
  }

  WorkloadEntry* former = child.pods[0]->entry;
  WorkloadEntry& annex = *former->key == child.key ? *former : assembly_for(child.key);
  if (!annex.as_child || *annex.as_child != terms) {
    annex.as_child = std::make_unique<ChildWorkload>(std::move(terms));
    mark_changed(annex);
  }
  if (annex.is_single_pod_child() || annex.is_increment()) {
    for (PodRecord* record : child.pods) move(*record, annex);
    return annex;
  }
  if (child.key.kind == WorkloadKey::Kind::PodGroup) {
    annex.set_owner(parent.owner);
  }
  for (PodRecord* record : child.pods) {
    if (record->entry == record->root_owner) move(*record, annex);
  }
  mark_changed(annex);
  file_under_queue(annex);
  cast(annex, child.pods, now);
  return annex;
}

void Cache::drop_annex(WorkloadId id, WorkloadId parent) {
  const auto entry = assemblies_by_id_.find(id);
  if (entry == assemblies_by_id_.end()) return;
  WorkloadEntry& child = *entry->second;
  if (!child.as_child || child.as_child->parent != parent) return;
  if (child.key->kind == WorkloadKey::Kind::PodGroup) {
    child.set_owner(no_owner());
  }
  child.as_child.reset();
  forget_casting(child);
  mark_changed(child);
  to_cast_.push_back(id);
}

void Cache::forget_casting(WorkloadEntry& entry) {
  const std::unique_ptr<GangState> gang_state = std::move(entry.gang_state);
  if (!gang_state) return;
  engine_.set_missing_replicas(entry.id, 0, {});
  for (auto& [name, role_state] : gang_state->roles) forget_user(role_state.template_pod);
  for (const WorkloadId id : gang_state->children) drop_annex(id, entry.id);
  entry.deleted_pods.clear();
}

void Cache::move(PodRecord& record, WorkloadEntry& to) {
  WorkloadEntry& from = *record.entry;
  if (&from == &to) return;
  count_waiting(record, -1);
  from.pods.erase(record.id);
  to.pods.emplace(record.id, &record);
  record.entry = &to;
  count_waiting(record, 1);
  if (&to == record.root_owner) {
    to.child_pods.erase(record.id);
  } else {
    record.root_owner->child_pods.emplace(record.id, &record);
  }
  if (to.is_single_pod_child() && !to.is_increment()) record.first_rank = 0;
  if (!is_stable(from)) mark_changed(from);
  mark_changed(to);
}

void Cache::cast_role_moulds(WorkloadEntry& entry) {
  if (!entry.framework || entry.framework->gang == GangMode::None) return;
  std::map<std::string, RoleState>& role_states = entry.gang_state->roles;
  for (auto& [name, role_state] : role_states) forget_user(role_state.template_pod);
  const FrameworkJob& framework = *entry.gang_state->framework;
  for (const dialects::Role& role : framework.roles)
    shape_mould(role_states[role.name].template_pod, framework.new_pod(role), entry, role.name,
                role.count());
}

std::optional<int32_t> Cache::priority_of(const PodGroup& group) const {
  if (group.priority || group.priority_class.empty()) return group.priority;
  PodTemplate pods{.common = CopyOnWrite(PodCommon{.priority_class = group.priority_class})};
  pod_defaults_.apply(pods, {});
  return pods.common->priority;
}

// Where a Job or a framework is the gang, the group that its pods name adds its terms.
void Cache::follow_group(const WorkloadEntry& entry, Workload& workload) const {
  if (entry.volcano_job() || entry.is_single_pod_child() || entry.is_increment()) return;
  const PodGroup* group = entry.group ? entry.group.get() : sponsor_of(entry);
  if (!group && !entry.pods.empty()) {
    const std::optional<GroupLink>& link = entry.pods.rbegin()->second->pod.spec.common->link;
    if (!link || link->type == kApplicationType) return;
    const WorkloadEntry* named =
        this->workload(WorkloadKey::of(entry.key->ns, link->name, link->type));
    if (!named || !named->group) {
      if (entry.waiting_pods == 0) return;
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
    if (root.topology_request.level.empty() && !group->topology_key.empty()) {
      root.topology_request.kind = TopologyRequest::Kind::None;
      confine(root, one_domain_of(group->topology_key));
    }
  }
  if (!group) return;
  workload.evictable &= group->preemptable;
  workload.priority = priority_of(*group).value_or(workload.priority);
  workload.preempts &= group->preempts && pod_defaults_.allows_preemption(group->priority_class);
}

}  // namespace muster::cache
