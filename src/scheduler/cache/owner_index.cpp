#include "scheduler/cache/owner_index.h"

#include <utility>

#include "scheduler/cache/gangs/growth.h"

namespace muster::cache {
namespace {

// A pod that has ended by itself may count towards its gang's minimum. A deleted one does not.
bool is_deleted_unfinished(const dialects::Pod& pod) {
  return pod.metadata.deleting && pod.phase != dialects::Phase::Succeeded;
}

// Whether the part was made from a suspended template, and its root has been resumed since.
bool is_left_suspended(const dialects::OwnerObject& part, const WorkloadEntry& root) {
  const dialects::OwnerObject& owner = *root.owner_object();
  return root.owner->traits().resumes_parts && !owner.queue_request.queue.empty() &&
         !owner.suspended && part.suspended && !part.metadata.deleting;
}

}  // namespace

// Any owner may turn out to name a queue, so every owner gets its pods. A Deployment is the
// exception: its pods carry the queue label themselves.
void OwnerIndex::attach(PodRecord& record, const WorkloadEntry* former_root) {
  const dialects::Pod& pod = record.pod;
  if (!settings_.scope.covers(pod.metadata.ns)) return;
  const bool is_queued = !pod.queue_request->queue.empty();
  record.is_managed = settings_.is_own_scheduler_name(pod.spec.common->scheduler);
  if (!record.is_managed && !is_queued && !pod.spec.common->link && pod.owner &&
      pod.owner->kind == "ReplicaSet.apps")
    return;

  WorkloadKey key = resolver_.root_of(pod, record.owner_chain);
  if (former_root && former_root->key->kind != WorkloadKey::Kind::PodGroup && !may_move(pod, key))
    key = *former_root->key;
  std::erase(record.owner_chain.looked_up, key);
  record.owner_chain.looked_up.shrink_to_fit();
  add_dependant(record.owner_chain, PodOrWorkloadId(record.id));

  const bool is_alone = key.kind == WorkloadKey::Kind::Pod && key.name == pod.metadata.name;
  const bool may_be_queued = is_queued || (!is_alone && pod.membership->group.empty());
  record.is_managed |=
      may_be_queued && (pod.spec.common->has_admission_gate || !pod.handed_node.empty());
  if (!record.is_managed && !may_be_queued) return;

  WorkloadEntry& root = entries_.find_or_add(std::move(key));
  if (is_alone && pod.executors) root.owner = make_owner(driver_as_framework(pod));
  add_to_entry(record, root);
  if (is_alone && pod.executors) mark_owner_changed(*root.key);
}

void OwnerIndex::add_to_entry(PodRecord& record, WorkloadEntry& root) {
  const dialects::Pod& pod = record.pod;
  record.root_owner = record.entry = &root;
  root.pods.emplace(record.id, &record);
  if ((pod.rejected || pod.has_unhealthy_device) && pod.bound()) root.avoid_node(pod.spec.node);

  const bool keeps_gang =
      is_stable(root) && !pod.rejected && (pod.live() || is_deleted_unfinished(pod));
  record.is_arriving = keeps_gang && pod.live();
  if (!keeps_gang) return entries_.mark_dirty(root);
  record.is_surplus = true;
  if (record.is_arriving) {
    arrivals_.push_back(record.id);
  } else {
    record.rank.reset();
  }
}

void OwnerIndex::detach(PodRecord& record) {
  remove_dependant(record.owner_chain, PodOrWorkloadId(record.id));
  if (!record.entry) return;
  const bool has_shrunk = shrink(record);
  WorkloadEntry& entry = *std::exchange(record.entry, nullptr);
  WorkloadEntry& root = *std::exchange(record.root_owner, nullptr);
  entry.pods.erase(record.id);
  root.child_pods.erase(record.id);
  record.is_arriving = false;
  if (has_shrunk) {
    root.gang_state->children.erase(entry.id);
    entry.as_child.reset();
    entries_.mark_dirty(entry);
  }
  if (has_shrunk || (&entry == &root && is_stable(root) && is_deleted_unfinished(record.pod)))
    return entries_.mark_touched(root);

  if (entry.is_single_pod_child() && !entry.is_increment()) record.rank.reset();
  if (root.owner->traits().is_driver && root.key->name == record.pod.metadata.name) {
    root.owner = no_owner();
    mark_owner_changed(*root.key);
  }
  entries_.mark_dirty(entry);
  entries_.mark_dirty(root);
}

void OwnerIndex::mark_pod_groups_changed(const PodRecord& record) {
  if (!record.pod.spec.common->link || !record.root_owner) return;
  const auto mark_if_group = [&](const WorkloadEntry* entry) {
    if (entry && entry->owner->traits().is_pod_group) entries_.mark_pod_group_changed(*entry);
  };
  mark_if_group(record.root_owner);
  for (const WorkloadKey& key : record.owner_chain.looked_up) mark_if_group(entries_.find(key));
}

void OwnerIndex::mark_owner_changed(const WorkloadKey& owner) {
  const WorkloadEntry* entry = entries_.find(owner);
  if (dependants_.contains(owner) || (entry && entry->pods.size() + entry->child_pods.size() > 0))
    changed_owners_.insert(owner);
}

std::set<PodId> OwnerIndex::take_pods_of_changed_owners() {
  std::set<PodId> pods;
  for (const WorkloadKey& owner : std::exchange(changed_owners_, {})) {
    for (const PodRecord* record : pods_under(owner)) pods.insert(record->id);
    const auto dependants = dependants_.find(owner);
    if (dependants == dependants_.end()) continue;
    for (const PodOrWorkloadId id : dependants->second) {
      if (WorkloadEntry* part = entries_.find(id.workload())) entries_.mark_dirty(*part);
    }
  }
  return pods;
}

bool OwnerIndex::reattach(PodRecord& record) {
  OwnerChain chain;
  const WorkloadKey root = resolver_.root_of(record.pod, chain);
  std::erase(chain.looked_up, root);
  if (record.root_owner && *record.root_owner->key == root && chain == record.owner_chain) {
    entries_.mark_dirty(*record.root_owner);
    return false;
  }
  if (!may_move(record.pod, root)) return false;
  entries_.count_waiting(record, -1);
  detach(record);
  record.rank.reset();
  record.first_rank = 0;
  attach(record, nullptr);
  entries_.count_waiting(record, 1);
  return true;
}

void OwnerIndex::resolve_parent(WorkloadEntry& entry) {
  const PodOrWorkloadId id(entry.id);
  remove_dependant(entry.owner_chain, id);
  const WorkloadOwner& owner = *entry.owner;
  entry.is_part = owner.defers_to_pod_group();
  entry.is_left_suspended = false;
  entry.owners_queue.clear();
  if (!owner.traits().has_templates || !owner.object()->has_parent()) return;

  const dialects::OwnerObject& object = *owner.object();
  const Labels pod_labels = owner.pod_labels();
  const WorkloadEntry* root = resolver_.root_above(object, pod_labels, entry.owner_chain);
  add_dependant(entry.owner_chain, id);
  if (root) {
    entry.is_part |= root != &entry && (object.queue_request.queue.empty() ||
                                        !root->owner_object()->queue_request.queue.empty());
    entry.is_left_suspended = is_left_suspended(object, *root);
    return;
  }
  // A helper Job inherits the gate of the template that it was made from. Only an admission lifts
  // that gate, so the helper joins its parent's queue.
  if (!owner.traits().edits_template || !owner.roles()[0].pods.common->has_admission_gate) return;
  const WorkloadEntry* parent =
      entries_.find(WorkloadKey::of(object.metadata.ns, object.owner->name, object.owner->kind));
  if (parent && parent->owner->is_helper(pod_labels))
    entry.owners_queue = parent->owner_object()->queue_request.queue;
}

PodRecords OwnerIndex::take_arrivals() {
  PodRecords arrivals;
  for (const PodId id : std::exchange(arrivals_, {})) {
    if (PodRecord* record = pods_.find(id)) arrivals.push_back(record);
  }
  return arrivals;
}

std::vector<const PodRecord*> OwnerIndex::pods_under(const WorkloadKey& owner) const {
  std::vector<const PodRecord*> all;
  if (const WorkloadEntry* entry = entries_.find(owner); entry && !entry->as_child) {
    for (const auto* pods : {&entry->pods, &entry->child_pods}) {
      for (const auto& [id, record] : *pods) all.push_back(record);
    }
  }
  if (const auto dependants = dependants_.find(owner); dependants != dependants_.end()) {
    for (const PodOrWorkloadId id : dependants->second) {
      if (const PodRecord* record = pods_.find(id.pod())) all.push_back(record);
    }
  }
  return all;
}

// A pod that has ended still counts for an owner that arrives later, but must not turn into a
// workload of its own when its owner is deleted.
bool OwnerIndex::may_move(const dialects::Pod& pod, const WorkloadKey& root) const {
  if (pod.live()) return true;
  const WorkloadEntry* entry = entries_.find(root);
  return entry && entry->owner_object();
}

void OwnerIndex::add_dependant(const OwnerChain& chain, PodOrWorkloadId id) {
  for (const WorkloadKey& owner : chain.looked_up) dependants_[owner].insert(id);
}

void OwnerIndex::remove_dependant(OwnerChain& chain, PodOrWorkloadId id) {
  for (const WorkloadKey& owner : std::exchange(chain, {}).looked_up) {
    const auto dependants = dependants_.find(owner);
    if (dependants == dependants_.end()) continue;
    dependants->second.erase(id);
    if (dependants->second.empty()) dependants_.erase(dependants);
  }
}

}  // namespace muster::cache
