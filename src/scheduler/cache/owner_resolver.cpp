#include "scheduler/cache/owner_resolver.h"

#include <algorithm>

#include <absl/strings/str_split.h>

namespace muster::cache {
namespace {

// Ends the walk on a cycle of owner references.
constexpr size_t kMaxOwnerDepth = 8;

// A label in a kind's description may list several values, as in "a|b".
bool has_labels_of(const dialects::JobKind& kind, const Labels& pod_labels) {
  return std::ranges::all_of(kind.labels, [&](const Labels::Entry& label) {
    const std::string* value = pod_labels.find(label.first);
    const auto choices = absl::StrSplit(label.second, '|');
    return value && std::count(choices.begin(), choices.end(), *value) > 0;
  });
}

bool makes_gang(const dialects::JobKind& kind, bool is_queued) {
  return kind.gang != dialects::GangMode::None &&
         (kind.gang != dialects::GangMode::IfQueued || is_queued);
}

bool is_of_batch_job(const dialects::Pod& pod) {
  return pod.owner && pod.owner->kind == dialects::kJobOwner;
}

}  // namespace

OwnerResolver::OwnerResolver(const Settings& settings, const WorkloadEntryStore& entries)
    : entries_(entries), kinds_(settings) {
  for (const auto& kind : kinds_) {
    if (kind->found_by_label) kinds_found_by_label_.push_back(kind.get());
  }
}

void OwnerResolver::set_served(const std::string& type, bool is_served) {
  served_types_.erase(type);
  if (is_served) served_types_.insert(type);
}

WorkloadKey OwnerResolver::root_of(const dialects::Pod& pod, OwnerChain& chain) const {
  const std::string& ns = pod.metadata.ns;
  if (!pod.membership->group.empty())
    return {ns, pod.membership->group, WorkloadKey::Kind::PodGroup};
  const WorkloadEntry* owner = root_owner_of(pod, chain);
  if (const std::optional<dialects::GroupLink>& link = pod.spec.common->link) {
    WorkloadKey group = root_group_of(pod, chain);
    // A driver pod leads its executors itself, and takes only options from such a group.
    const bool leads_itself = pod.executors && link->has_options();
    if (owner ? yields_to_group(*owner, pod, group) : !is_of_batch_job(pod) && !leads_itself)
      return group;
  }
  if (owner) return *owner->key;
  if (is_of_batch_job(pod)) return {ns, pod.owner->name, WorkloadKey::Kind::Job};
  return {ns, pod.metadata.name, WorkloadKey::Kind::Pod};
}

// What a pod owns, such as the workers of a LeaderWorkerSet's leader, goes where its own pods go.
const WorkloadEntry* OwnerResolver::root_above(const dialects::OwnerObject& owner,
                                               const Labels& pod_labels, OwnerChain& chain) const {
  const Origin origin{owner.metadata.ns, pod_labels, !owner.queue_request.queue.empty()};
  return owner.owner->kind == "Pod" ? follow_name_labels(origin, chain)
                                    : follow_references(origin, *owner.owner, chain);
}

WorkloadKey OwnerResolver::key_of(const dialects::KueueWorkload& workload) const {
  const dialects::ObjectMeta& metadata = workload.metadata;
  if (workload.of_group) return {metadata.ns, metadata.name, WorkloadKey::Kind::PodGroup};
  if (!workload.owners.empty()) {
    const dialects::OwnerReference& owner = workload.owners[0];
    if (owner.kind == dialects::kJobOwner || owner.kind == "Pod" ||
        dialects::can_own_workload(owner.kind) || kinds_.find(owner.kind))
      return WorkloadKey::of(metadata.ns, owner.name, owner.kind);
  }
  return {metadata.ns, metadata.name, WorkloadKey::Kind::Workload};
}

bool OwnerResolver::lacks_controller(const dialects::PodGroup& group) const {
  const std::optional<dialects::OwnerReference>& controller = group.controller;
  if (!controller || !kinds_.find(controller->kind)) return false;
  const WorkloadEntry* entry =
      entries_.find(WorkloadKey::of(group.metadata.ns, controller->name, controller->kind));
  return !entry || !entry->owner_object();
}

// Returns the topmost owner that names a queue, or else the topmost. Null if the first is missing.
const WorkloadEntry* OwnerResolver::follow_references(const Origin& origin,
                                                      const dialects::OwnerReference& first,
                                                      OwnerChain& chain) const {
  const WorkloadEntry* top = nullptr;
  const WorkloadEntry* top_queued = nullptr;
  const dialects::OwnerReference* next = &first;
  for (size_t depth = 0; next && depth < kMaxOwnerDepth; ++depth) {
    const bool is_job = next->kind == dialects::kJobOwner;
    const dialects::JobKind* kind = is_job ? nullptr : kinds_.find(next->kind);
    if (!kind && !is_job && (top || next->kind != "Pod")) break;
    const WorkloadEntry* entry = entries_.find(
        chain.looked_up.emplace_back(WorkloadKey::of(origin.ns, next->name, next->kind)));
    const dialects::OwnerObject* object = entry ? entry->owner_object() : nullptr;
    if (!object || is_different_object(object->metadata, *next)) {
      chain.lacks_owner |= kind && makes_gang(*kind, origin.is_queued);
      chain.expects_owner |= !next->uid.empty() && served_types_.contains(next->kind);
      break;
    }
    if (entry->owner->is_helper(origin.pod_labels)) break;
    top = entry;
    if (!object->queue_request.queue.empty()) top_queued = top;
    next = object->owner && object->owner->kind != "Pod" ? &*object->owner : nullptr;
  }
  return top_queued ? top_queued : top;
}

const WorkloadEntry* OwnerResolver::follow_name_labels(const Origin& origin,
                                                       OwnerChain& chain) const {
  for (const dialects::JobKind* kind : kinds_found_by_label_) {
    const std::string* name = origin.pod_labels.find(kind->name_label);
    if (!name || !has_labels_of(*kind, origin.pod_labels)) continue;
    if (const WorkloadEntry* top = follow_references(origin, {kind->api->type, *name}, chain))
      return top;
  }
  return nullptr;
}

const WorkloadEntry* OwnerResolver::root_owner_of(const dialects::Pod& pod,
                                                  OwnerChain& chain) const {
  const Origin origin{pod.metadata.ns, pod.spec.labels, !pod.queue_request->queue.empty()};
  if (const WorkloadEntry* top = follow_name_labels(origin, chain)) return top;
  const std::optional<dialects::OwnerReference> controller = pod.controller();
  return controller ? follow_references(origin, *controller, chain) : nullptr;
}

// If a parent group is missing, the result is the pod's own group, which then reports the gap.
WorkloadKey OwnerResolver::root_group_of(const dialects::Pod& pod, OwnerChain& chain) const {
  const dialects::GroupLink& link = *pod.spec.common->link;
  WorkloadKey own = WorkloadKey::of(pod.metadata.ns, link.name, link.type);
  WorkloadKey next = own;
  for (size_t depth = 0; depth <= dialects::kMaxGroupDepth; ++depth) {
    const WorkloadEntry* entry = entries_.find(chain.looked_up.emplace_back(next));
    const dialects::PodGroup* group = entry ? entry->owner->as<dialects::PodGroup>() : nullptr;
    if (!group) break;
    if (!group->owner) return next;
    next = WorkloadKey::of(own.ns, group->owner->name, dialects::kCompositeType);
  }
  return own;
}

// Whether a pod that has both an owner and a group belongs to the group.
bool OwnerResolver::yields_to_group(const WorkloadEntry& owner, const dialects::Pod& pod,
                                    const WorkloadKey& group) const {
  const OwnerTraits& traits = owner.owner->traits();
  if (traits.gang_mode == dialects::GangMode::None || owner.owner->defers_to_pod_group())
    return true;
  if (!pod.spec.common->queue_annotations || !owner.queue_request()->queue.empty() ||
      traits.is_own_pod_group)
    return false;
  // Only the group says what a batch Job's gang is, or how a framework's gang is divided.
  const WorkloadEntry* entry = entries_.find(group);
  const dialects::PodGroup* named = entry ? entry->owner->as<dialects::PodGroup>() : nullptr;
  return traits.gang_mode == dialects::GangMode::IfQueued ||
         (named && named->options && !named->options->sub_groups.empty());
}

}  // namespace muster::cache
