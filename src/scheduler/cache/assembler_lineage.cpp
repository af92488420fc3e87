// The assembler's part in ownership: which workload each pod, and each owner, is a part of.
#include <absl/strings/str_split.h>

#include "scheduler/cache/cache.h"
#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using namespace dialects;

constexpr size_t kMostOwners = 8;
// Each kind has a watch of its own, and one for a CRD that is new begins within ten seconds.
constexpr Duration kTimeForOwner = std::chrono::seconds(15);
// One that works may fall behind, or fail for a while.
constexpr Duration kTimeForWatch = std::chrono::minutes(15);

// Its pods are then that group's.
bool defers_to_group(const WorkloadEntry& entry) {
  if (entry.group || !entry.owner_object()->queue_request.queue.empty()) return false;
  if (entry.job) return entry.job->pods.common->link.has_value();
  return !entry.framework->roles.empty() && !entry.is_application() &&
         std::ranges::all_of(entry.framework->roles, [](const dialects::Role& role) {
           return role.pods.common->link.has_value() || role.has_default_template;
         });
}

// Those of the pods that a Job or a framework makes.
Labels pod_labels_of(const WorkloadEntry& entry) {
  if (entry.job) return entry.job->pods.labels;
  const FrameworkJob& framework = *entry.framework;
  return framework.roles.empty() ? Labels{} : framework.new_pod(framework.roles[0]).spec.labels;
}

bool is_helper_of(const WorkloadEntry& owner, const Labels& of_pod) {
  return owner.framework && owner.framework->is_cleanup_pod(of_pod);
}

// It was made from a suspended template, and its owner has been resumed since.
bool is_left_suspended(const OwnerObject& part, const WorkloadEntry& top) {
  const FrameworkJob* owner = top.framework.get();
  return owner && owner->resumes_parts && !owner->queue_request.queue.empty() &&
         !owner->suspended && part.suspended && !part.metadata.deleting;
}

// A pod that has ended by itself may count for the minimum, and one that was deleted does not.
bool counts_for_nothing(const Pod& pod) {
  return pod.metadata.deleting && pod.phase != Phase::Succeeded;
}

// A label of a description may list several values, as in "a|b".
bool has_labels_of(const JobKind& kind, const Labels& of_pod) {
  return std::ranges::all_of(kind.labels, [&](const Labels::Entry& label) {
    const std::string* value = of_pod.find(label.first);
    const auto choices = absl::StrSplit(label.second, '|');
    return value && std::count(choices.begin(), choices.end(), *value) > 0;
  });
}

}  // namespace

void Cache::set_served(const std::string& type, bool is_served) {
  served_types_.erase(type);
  if (is_served) served_types_.insert(type);
}

WorkloadEntry* Cache::find(const WorkloadKey& key) {
  const auto entry = assemblies_.find(key);
  return entry == assemblies_.end() ? nullptr : &entry->second;
}

const WorkloadEntry* Cache::workload(const WorkloadKey& key) const {
  const auto entry = assemblies_.find(key);
  return entry == assemblies_.end() ? nullptr : &entry->second;
}

// The topmost owner that has a queue, or else the topmost; null if even the first is not there.
WorkloadEntry* Cache::climb(const std::string& ns, const OwnerReference& first,
                            const Labels& of_pod, bool is_queued, OwnerChain& owner_chain) {
  WorkloadEntry* top = nullptr;
  WorkloadEntry* queued = nullptr;
  const OwnerReference* next = &first;
  for (size_t step = 0; next && step < kMostOwners; ++step) {
    const JobKind* kind = next->kind == kJobOwner ? nullptr : kinds_.find(next->kind);
    if (!kind && next->kind != kJobOwner && (top || next->kind != "Pod")) break;
    WorkloadEntry* found =
        find(owner_chain.looked_up.emplace_back(WorkloadKey::of(ns, next->name, next->kind)));
    if (!found || !found->owner_object() ||
        is_different_object(found->owner_object()->metadata, *next)) {
      owner_chain.lacks_owner |=
          kind && kind->gang != GangMode::None && (kind->gang != GangMode::IfQueued || is_queued);
      owner_chain.expects_owner |= !next->uid.empty() && served_types_.contains(next->kind);
      break;
    }
    if (is_helper_of(*found, of_pod)) break;
    top = found;
    const OwnerObject& owner = *top->owner_object();
    if (!owner.queue_request.queue.empty()) queued = top;
    next = owner.owner && owner.owner->kind != "Pod" ? &*owner.owner : nullptr;
  }
  return queued ? queued : top;
}

WorkloadEntry* Cache::climb_by_label(const std::string& ns, const Labels& of_pod, bool is_queued,
                                     OwnerChain& owner_chain) {
  for (const JobKind* kind : found_by_label_) {
    const std::string* name = of_pod.find(kind->name_label);
    if (!name || !has_labels_of(*kind, of_pod)) continue;
    if (WorkloadEntry* top = climb(ns, {kind->api->type, *name}, of_pod, is_queued, owner_chain))
      return top;
  }
  return nullptr;
}

WorkloadEntry* Cache::top_owner(const Pod& pod, OwnerChain& owner_chain) {
  const std::string& ns = pod.metadata.ns;
  const bool is_queued = !pod.queue_request->queue.empty();
  if (WorkloadEntry* top = climb_by_label(ns, pod.spec.labels, is_queued, owner_chain)) return top;
  const std::optional<OwnerReference> owner = pod.controller();
  return owner ? climb(ns, *owner, pod.spec.labels, is_queued, owner_chain) : nullptr;
}

// Where the way up is broken, it is the pod's own group, which then says so.
WorkloadKey Cache::top_group(const Pod& pod, OwnerChain& owner_chain) {
  WorkloadKey own =
      WorkloadKey::of(pod.metadata.ns, pod.spec.common->link->name, pod.spec.common->link->type);
  WorkloadKey next = own;
  for (size_t depth = 0; depth <= kMaxGroupDepth; ++depth) {
    const WorkloadEntry* found = find(owner_chain.looked_up.emplace_back(next));
    if (!found || !found->group) break;
    if (!found->group->owner) return next;
    next = WorkloadKey::of(own.ns, found->group->owner->name, kCompositeType);
  }
  return own;
}

WorkloadKey Cache::home_of(const Pod& pod, OwnerChain& owner_chain) {
  const std::string& ns = pod.metadata.ns;
  if (!pod.membership->group.empty())
    return {ns, pod.membership->group, WorkloadKey::Kind::PodGroup};
  const WorkloadEntry* top = top_owner(pod, owner_chain);
  const bool is_of_job = pod.owner && pod.owner->kind == kJobOwner;
  if (pod.spec.common->link) {
    WorkloadKey group = top_group(pod, owner_chain);
    const bool is_loose = top && top->framework && top->framework->gang == GangMode::None;
    const WorkloadEntry* named = find(group);
    // Only the group says what a Job's gang is, or how a framework's is divided.
    const bool is_needed = top && pod.spec.common->queue_annotations &&
                           top->queue_request()->queue.empty() && !top->volcano_job() &&
                           (top->job || (named && named->group && named->group->options &&
                                         !named->group->options->sub_groups.empty()));
    const bool leads_its_own =
        !top && pod.executors && pod.spec.common->link->type == kVolcanoGroupType;
    if (top ? is_loose || is_needed || defers_to_group(*top) : !is_of_job && !leads_its_own)
      return group;
  }
  if (top) return *top->key;
  if (is_of_job) return {ns, pod.owner->name, WorkloadKey::Kind::Job};
  return {ns, pod.metadata.name, WorkloadKey::Kind::Pod};
}

// A pod that has ended still counts for an owner that is seen later. It must not turn up as a
// workload of its own when its owner goes.
bool Cache::may_move(const Pod& pod, const WorkloadKey& home) const {
  if (pod.live()) return true;
  const WorkloadEntry* owner = workload(home);
  return owner && owner->owner_object();
}

// Any owner may turn out to be queued, so all have their pods. A Deployment's say so themselves.
void Cache::enrol(PodRecord& record, WorkloadEntry* former_home) {
  const Pod& pod = record.pod;
  if (!settings_.scope.covers(pod.metadata.ns)) return;
  const bool is_named = settings_.is_own_scheduler_name(pod.spec.common->scheduler);
  const bool is_queued = !pod.queue_request->queue.empty();
  record.is_managed = is_named;
  if (!is_named && !is_queued && !pod.spec.common->link && pod.owner &&
      pod.owner->kind == "ReplicaSet.apps")
    return;
  WorkloadKey key = home_of(pod, record.owner_chain);
  if (former_home && former_home->key->kind != WorkloadKey::Kind::PodGroup && !may_move(pod, key))
    key = *former_home->key;
  std::erase(record.owner_chain.looked_up, key);
  record.owner_chain.looked_up.shrink_to_fit();
  follow(record.owner_chain, static_cast<uint64_t>(record.id));
  const bool is_alone = key.kind == WorkloadKey::Kind::Pod && key.name == pod.metadata.name;
  const bool may_be_queued = is_queued || (!is_alone && pod.membership->group.empty());
  record.is_managed |=
      may_be_queued && (pod.spec.common->has_admission_gate || !pod.handed_node.empty());
  if (!record.is_managed && !may_be_queued) return;

  WorkloadEntry& home = assembly_for(key);
  record.root_owner = record.entry = &home;
  home.pods.emplace(record.id, &record);
  if ((pod.rejected || pod.has_unhealthy_device) && pod.bound()) home.avoid_node(pod.spec.node);
  if (is_alone && pod.executors) {
    home.set_owner(make_owner(driver_as_framework(pod)));
    unsettle(key);
  }
  const bool is_routine =
      is_stable(home) && !pod.rejected && (pod.live() || counts_for_nothing(pod));
  record.is_arriving = is_routine && pod.live();
  if (record.is_arriving) arrivals_.push_back(record.id);
  is_routine ? static_cast<void>(record.is_surplus = true) : mark_changed(home);
  if (is_routine && !pod.live()) record.rank.reset();
}

void Cache::leave(PodRecord& record) {
  unfollow(record.owner_chain, static_cast<uint64_t>(record.id));
  if (!record.entry) return;
  const bool has_shrunk = shrink(record);
  WorkloadEntry* entry = std::exchange(record.entry, nullptr);
  WorkloadEntry* home = std::exchange(record.root_owner, nullptr);
  entry->pods.erase(record.id);
  home->child_pods.erase(record.id);
  record.is_arriving = false;
  if (has_shrunk) {
    home->gang_state->children.erase(entry->id);
    entry->as_child.reset();
    mark_changed(*entry);
  }
  if (has_shrunk || (entry == home && is_stable(*home) && counts_for_nothing(record.pod)))
    return changes_.touched.push_back(home->id);
  if (entry->is_single_pod_child() && !entry->is_increment()) record.rank.reset();
  if (home->framework && home->framework->is_driver() &&
      home->key->name == record.pod.metadata.name) {
    home->set_owner(no_owner());
    unsettle(*home->key);
  }
  mark_changed(*entry);
  mark_changed(*home);
}

void Cache::follow(const OwnerChain& owner_chain, uint64_t follower) {
  for (const WorkloadKey& lead : owner_chain.looked_up) followers_[lead].insert(follower);
}

void Cache::unfollow(OwnerChain& owner_chain, uint64_t follower) {
  for (const WorkloadKey& lead : std::exchange(owner_chain, {}).looked_up) {
    const auto entry = followers_.find(lead);
    if (entry == followers_.end()) continue;
    entry->second.erase(follower);
    if (entry->second.empty()) followers_.erase(entry);
  }
}

void Cache::unsettle(const WorkloadKey& owner) {
  const WorkloadEntry* own = find(owner);
  if (followers_.contains(owner) || (own && own->pods.size() + own->child_pods.size() > 0))
    unsettled_.insert(owner);
}

// This waits for the flush, by which time the pods of a deleted owner may have gone as well.
void Cache::resettle() {
  std::set<PodId> pods;
  for (const WorkloadKey& owner : std::exchange(unsettled_, {})) {
    for (const PodRecord* record : pods_under(owner)) pods.insert(record->id);
    if (!followers_.contains(owner)) continue;
    for (const uint64_t id : followers_[owner]) {
      if (const auto part = assemblies_by_id_.find(WorkloadId{id}); part != assemblies_by_id_.end())
        mark_changed(*part->second);
    }
  }
  for (const PodId id : pods) {
    PodRecord& record = *pods_.find(id);
    WorkloadEntry* former_home = record.root_owner;
    OwnerChain owner_chain;
    const WorkloadKey home = home_of(record.pod, owner_chain);
    std::erase(owner_chain.looked_up, home);
    const bool is_settled =
        former_home && *former_home->key == home && owner_chain == record.owner_chain;
    if (is_settled) mark_changed(*former_home);
    if (is_settled || !may_move(record.pod, home)) continue;
    count_waiting(record, -1);
    leave(record);
    record.rank.reset();
    record.first_rank = 0;
    enrol(record, nullptr);
    count_waiting(record, 1);
    derive(record);
    occupy(record, false);
  }
  // A driver that has found its owner lets go of its followers.
  if (!unsettled_.empty()) resettle();
}

std::vector<const PodRecord*> Cache::pods_under(const WorkloadKey& owner) const {
  std::vector<const PodRecord*> all;
  if (const WorkloadEntry* own = workload(owner); own && !own->as_child) {
    for (const auto* pods : {&own->pods, &own->child_pods}) {
      for (const auto& [id, record] : *pods) all.push_back(record);
    }
  }
  if (const auto entry = followers_.find(owner); entry != followers_.end()) {
    for (const uint64_t id : entry->second) {
      if (const PodRecord* record = pod(PodId{id})) all.push_back(record);
    }
  }
  return all;
}

void Cache::follow_owner(WorkloadEntry& entry) {
  const auto id = static_cast<uint64_t>(entry.id);
  unfollow(entry.owner_chain, id);
  const OwnerObject* own = entry.owner_object();
  entry.is_part = own && defers_to_group(entry);
  entry.is_left_suspended = false;
  entry.owners_queue.clear();
  if (!own || entry.group || !own->has_parent()) return;
  const std::string& ns = own->metadata.ns;
  const bool is_queued = !own->queue_request.queue.empty();
  const Labels labels = pod_labels_of(entry);
  // What a pod owns, such as the workers of a LeaderWorkerSet's leader, goes where its own pods go.
  const WorkloadEntry* top = own->owner->kind == "Pod"
                                 ? climb_by_label(ns, labels, is_queued, entry.owner_chain)
                                 : climb(ns, *own->owner, labels, is_queued, entry.owner_chain);
  entry.is_part |=
      top && top != &entry && (!is_queued || !top->owner_object()->queue_request.queue.empty());
  entry.is_left_suspended = top && is_left_suspended(*own, *top);
  follow(entry.owner_chain, id);
  // A helper has the gate of the template that it was made from, which only an admission lifts.
  if (top || !entry.job || !entry.job->pods.common->has_admission_gate) return;
  const WorkloadEntry* owner = find(WorkloadKey::of(ns, own->owner->name, own->owner->kind));
  if (owner && is_helper_of(*owner, labels))
    entry.owners_queue = owner->framework->queue_request.queue;
}

// Its owner may only be on its way, and then it is better that it does not start by itself.
void Cache::await_owner(WorkloadEntry& entry, Workload& workload, Time now) {
  const OwnerChain& owner_chain = entry.owner_chain.lacks_owner || entry.pods.empty()
                                      ? entry.owner_chain
                                      : entry.pods.begin()->second->owner_chain;
  const Duration patience = owner_chain.expects_owner ? kTimeForWatch : kTimeForOwner;
  entry.orphaned_at = owner_chain.lacks_owner ? std::min(entry.orphaned_at, now) : kNever;
  entry.awaits_owner = owner_chain.lacks_owner && now < entry.orphaned_at + patience;
  if (!entry.awaits_owner) return;
  block(workload, {Blocker::Kind::Incomplete, "waits for its owner to appear"});
  alarms_.set_no_later_than(entry.id, entry.orphaned_at + patience);
}

}  // namespace muster::cache
