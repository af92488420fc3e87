#include "scheduler/cache/gang_tracker.h"

#include <algorithm>
#include <memory>
#include <optional>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include "scheduler/cache/gangs/growth.h"

namespace muster::cache {
namespace {

// The pods of a root entry and of its children, oldest first.
PodRecords pods_with_children(const WorkloadEntry& root) {
  PodRecords pods;
  pods.reserve(root.pods.size() + root.child_pods.size());
  for (const auto& [id, record] : root.pods) pods.push_back(record);
  for (const auto& [id, record] : root.child_pods) pods.push_back(record);
  std::ranges::inplace_merge(pods, pods.begin() + std::ssize(root.pods), {}, &PodRecord::id);
  return pods;
}

}  // namespace

GangTracker::GangTracker(engine::Engine& engine, const Settings& settings,
                         WorkloadEntryStore& entries, const OwnedPodGroups& owned_groups,
                         const NodeHealth& health, QueueCache& queues,
                         TemplatePodBuilder& templates, ShapePool& shapes)
    : engine_(engine),
      settings_(settings),
      entries_(entries),
      owned_groups_(owned_groups),
      health_(health),
      queues_(queues),
      templates_(templates),
      shapes_(shapes) {}

void GangTracker::add_arrivals(const PodRecords& arrivals, Time now) {
  for (PodRecord* record : arrivals) {
    if (!std::exchange(record->is_arriving, false) || !record->root_owner) continue;
    WorkloadEntry& root = *record->root_owner;
    std::optional<GangSplit::Child> child =
        is_stable(root) ? grow(root, *record, context_at(now)) : std::nullopt;
    if (child) {
      root.gang_state->children.insert(sync_child(root, *child, now).id);
    } else {
      entries_.mark_dirty(root);
    }
  }
}

void GangTracker::mark_parents_dirty() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < entries_.dirty().size(); ++next) {
    const WorkloadEntry& entry = entries_.at(entries_.dirty()[next]);
    if (entry.as_child && !entry.is_single_pod_child() && !entry.as_child->increment->rule)
      entries_.mark_dirty(entries_.at(entry.as_child->parent));
  }
}

// A child is split by its parent, in `sync_child`.
bool GangTracker::split(WorkloadEntry& entry, Time now) {
  if (entry.as_child) return false;
  const bool needs_split = entry.owner->needs_split(entry);
  if (!needs_split && !entry.gang_state) return false;
  const PodRecords pods = pods_with_children(entry);
  if (needs_split && is_ours(entry, settings_)) {
    split_owner(entry, pods, now);
  } else {
    for (PodRecord* record : pods) move_pod(*record, entry);
    clear(entry);
  }
  return true;
}

void GangTracker::clear(WorkloadEntry& entry) {
  const std::unique_ptr<GangState> state = std::move(entry.gang_state);
  if (!state) return;
  engine_.set_missing_replicas(entry.id, 0, {});
  for (auto& [name, role] : state->roles) templates_.release(role.template_pod);
  for (const WorkloadId id : state->children) release_child(id, entry.id);
  entry.deleted_pods.clear();
}

void GangTracker::reselect_quorum(WorkloadId id, const std::vector<int>& avoided) {
  WorkloadEntry* entry = entries_.find(id);
  if (!entry || !entry->gang_state) return;
  entry->gang_state->avoided_ranks = {avoided.begin(), avoided.end()};
  entries_.mark_dirty(*entry);
}

SplitContext GangTracker::context_at(Time now) const {
  return {engine_, settings_, health_, shapes_, entries_.all(), now};
}

void GangTracker::split_owner(WorkloadEntry& entry, const PodRecords& pods, Time now) {
  const std::string& uid = entry.owner_object()->metadata.uid;
  if (entry.gang_state && entry.gang_state->uid != uid) clear(entry);
  if (!entry.gang_state) entry.gang_state = std::make_unique<GangState>(GangState{uid});
  choose_split_roles(entry, owned_groups_.options_source(entry));
  templates_.update_role_templates(entry);
  templates_.update_job_template(entry);

  GangSplit split = split_pods(entry, pods, context_at(now));
  int missing_replicas = 0;
  if (!split.has_gang) {
    back_off_replicas(entry, split, now);
    missing_replicas = keep_places_of_replicas(entry, split, context_at(now));
  }
  engine_.set_missing_replicas(entry.id, missing_replicas, now);
  apply_split(entry, pods, std::move(split), now);
}

void GangTracker::apply_split(WorkloadEntry& entry, const PodRecords& pods, GangSplit split,
                              Time now) {
  absl::flat_hash_set<const PodRecord*> in_children;
  for (const GangSplit::Child& child : split.children)
    in_children.insert(child.pods.begin(), child.pods.end());
  for (PodRecord* record : pods) {
    if (!in_children.contains(record)) move_pod(*record, entry);
  }

  GangState& state = *entry.gang_state;
  state.gang = std::move(split.gang);
  state.has_gang = split.has_gang;
  state.awaits_bind = split.awaits_bind;
  state.is_stable = split.is_stable;
  state.growth_rules = std::move(split.growth_rules);
  // An application's timer has just been set by the ApplicationTracker, and must not be put off.
  entry.is_application() ? entries_.timers().set_no_later_than(entry.id, split.next_deadline)
                         : entries_.timers().set(entry.id, split.next_deadline);

  const absl::btree_set<WorkloadId> former_children = std::exchange(state.children, {});
  for (GangSplit::Child& child : split.children) {
    const WorkloadEntry& child_entry = sync_child(entry, child, now);
    state.children.insert(child_entry.id);
    state.awaits_bind |= child_entry.gang_state && child_entry.gang_state->awaits_bind;
  }
  for (const WorkloadId id : former_children) {
    if (!state.children.contains(id)) release_child(id, entry.id);
  }
}

// After one replica was evicted because it could not start, all of the owner's replicas wait. The
// backoff ends when the owner is edited.
void GangTracker::back_off_replicas(WorkloadEntry& owner, GangSplit& split, Time now) const {
  StartBackoff& backoff = owner.gang_state->backoff;
  if (const int64_t generation = owner.owner_object()->generation; generation != backoff.generation)
    backoff = {generation};
  for (const WorkloadId id : owner.gang_state->children) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || eviction->cause != Eviction::Cause::CannotStart ||
        eviction->decided < backoff.began + backoff.pause)
      continue;
    backoff = {backoff.generation, eviction->decided,
               settings_.readiness.next_backoff(backoff.pause), eviction->subject};
  }
  const Time end = backoff.began + backoff.pause;
  if (end <= now) return;
  split.next_deadline = std::min(split.next_deadline, end);
  for (GangSplit::Child& child : split.children)
    child.spec.blocker = {Blocker::Kind::Held, "waits to be tried again, as " + backoff.cause};
}

void GangTracker::inherit_from_parent(const WorkloadEntry& parent, GangSplit::Child& child) const {
  ChildWorkload& spec = child.spec;
  spec.parent = parent.id;
  if (parent.queue.empty()) {
    spec.queue_request = *child.pods[0]->pod.queue_request;
  } else {
    spec.queue_request = *parent.queue_request();
    spec.queue_request.queue = parent.queue;
  }
  const bool has_gang = parent.gang_state->has_gang;
  const auto* group = parent.owner->as<dialects::PodGroup>();
  if (!has_gang) spec.timing_options = parent.timing_options();
  if (has_gang || group) spec.queue_placement = parent.queue_placement;
  if (group) spec.priority = templates_.defaults().priority_of(*group);
  if (!parent.as_child) return;
  if (!spec.blocker) spec.blocker = parent.as_child->blocker;
  if (parent.as_child->priority) spec.priority = parent.as_child->priority;
}

WorkloadEntry& GangTracker::sync_child(const WorkloadEntry& parent, GangSplit::Child& child,
                                       Time now) {
  inherit_from_parent(parent, child);
  WorkloadEntry* current = child.pods[0]->entry;
  WorkloadEntry& entry = *current->key == child.key ? *current : entries_.find_or_add(child.key);
  if (!entry.as_child || *entry.as_child != child.spec) {
    entry.as_child = std::make_unique<ChildWorkload>(std::move(child.spec));
    entries_.mark_dirty(entry);
  }
  if (entry.is_single_pod_child() || entry.is_increment()) {
    for (PodRecord* record : child.pods) move_pod(*record, entry);
    return entry;
  }

  // The child is a gang itself, and is split in turn. Pods in its own children stay where they are.
  if (child.key.kind == WorkloadKey::Kind::PodGroup) entry.owner = parent.owner;
  for (PodRecord* record : child.pods) {
    if (record->entry == record->root_owner) move_pod(*record, entry);
  }
  entries_.mark_dirty(entry);
  queues_.assign_queue(entry);
  split_owner(entry, child.pods, now);
  return entry;
}

void GangTracker::release_child(WorkloadId id, WorkloadId parent) {
  WorkloadEntry* child = entries_.find(id);
  if (!child || !child->as_child || child->as_child->parent != parent) return;
  if (child->key->kind == WorkloadKey::Kind::PodGroup) child->owner = no_owner();
  child->as_child.reset();
  clear(*child);
  entries_.mark_dirty(*child);
  released_.push_back(id);
}

void GangTracker::move_pod(PodRecord& record, WorkloadEntry& to) {
  WorkloadEntry& from = *record.entry;
  if (&from == &to) return;
  entries_.count_waiting(record, -1);
  from.pods.erase(record.id);
  to.pods.emplace(record.id, &record);
  record.entry = &to;
  entries_.count_waiting(record, 1);
  if (&to == record.root_owner) {
    to.child_pods.erase(record.id);
  } else {
    record.root_owner->child_pods.emplace(record.id, &record);
  }
  if (to.is_single_pod_child() && !to.is_increment()) record.first_rank = 0;
  if (!is_stable(from)) entries_.mark_dirty(from);
  entries_.mark_dirty(to);
}

}  // namespace muster::cache
