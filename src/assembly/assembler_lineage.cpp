// The assembler's part in ownership: which workload each pod, and each owner, is a part of.
#include <absl/strings/str_split.h>

#include "assembly/assembler.h"
#include "assembly/casting/growth.h"
#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using namespace dialects;

constexpr size_t kMostOwners = 8;
// Each kind has a watch of its own, and one for a CRD that is new begins within ten seconds.
constexpr Duration kTimeForOwner = std::chrono::seconds(15);
// One that works may fall behind, or fail for a while.
constexpr Duration kTimeForWatch = std::chrono::minutes(15);

// Its pods are then that group's.
bool defers_to_group(const Assembly& assembly) {
  if (assembly.group || !assembly.submission()->queueing.queue.empty()) return false;
  if (assembly.job) return assembly.job->pods.common->link.has_value();
  return !assembly.framework->roles.empty() && !assembly.is_application() &&
         std::ranges::all_of(assembly.framework->roles, [](const dialects::Role& role) {
           return role.pods.common->link.has_value() || role.has_default_template;
         });
}

// Those of the pods that a Job or a framework makes.
Labels pod_labels_of(const Assembly& assembly) {
  if (assembly.job) return assembly.job->pods.labels;
  const Framework& framework = *assembly.framework;
  return framework.roles.empty() ? Labels{} : framework.new_pod(framework.roles[0]).spec.labels;
}

bool is_helper_of(const Assembly& owner, const Labels& of_pod) {
  return owner.framework && owner.framework->has_as_helper(of_pod);
}

// It was made from a suspended template, and its owner has been resumed since.
bool is_left_suspended(const Submission& part, const Assembly& top) {
  const Framework* owner = top.framework.get();
  return owner && owner->resumes_parts && !owner->queueing.queue.empty() && !owner->suspended &&
         part.suspended && !part.metadata.deleting;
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

void Assembler::set_served(const std::string& type, bool is_served) {
  served_types_.erase(type);
  if (is_served) served_types_.insert(type);
}

Assembly* Assembler::find(const Identity& identity) {
  const auto entry = assemblies_.find(identity);
  return entry == assemblies_.end() ? nullptr : &entry->second;
}

const Assembly* Assembler::assembly(const Identity& identity) const {
  const auto entry = assemblies_.find(identity);
  return entry == assemblies_.end() ? nullptr : &entry->second;
}

// The topmost owner that has a queue, or else the topmost; null if even the first is not there.
Assembly* Assembler::climb(const std::string& space, const Owner& first, const Labels& of_pod,
                           bool is_queued, Lineage& lineage) {
  Assembly* top = nullptr;
  Assembly* queued = nullptr;
  const Owner* next = &first;
  for (size_t step = 0; next && step < kMostOwners; ++step) {
    const JobKind* kind = next->kind == kJobOwner ? nullptr : kinds_.find(next->kind);
    if (!kind && next->kind != kJobOwner && (top || next->kind != "Pod")) break;
    Assembly* found = find(lineage.leads.emplace_back(Identity::of(space, next->name, next->kind)));
    if (!found || !found->submission() || is_namesake(found->submission()->metadata, *next)) {
      lineage.lacks_owner |=
          kind && kind->gang != Gang::None && (kind->gang != Gang::IfQueued || is_queued);
      lineage.expects_owner |= !next->uid.empty() && served_types_.contains(next->kind);
      break;
    }
    if (is_helper_of(*found, of_pod)) break;
    top = found;
    const Submission& owner = *top->submission();
    if (!owner.queueing.queue.empty()) queued = top;
    next = owner.owner && owner.owner->kind != "Pod" ? &*owner.owner : nullptr;
  }
  return queued ? queued : top;
}

Assembly* Assembler::climb_by_label(const std::string& space, const Labels& of_pod, bool is_queued,
                                    Lineage& lineage) {
  for (const JobKind* kind : found_by_label_) {
    const std::string* name = of_pod.find(kind->name_label);
    if (!name || !has_labels_of(*kind, of_pod)) continue;
    if (Assembly* top = climb(space, {kind->api->type, *name}, of_pod, is_queued, lineage))
      return top;
  }
  return nullptr;
}

Assembly* Assembler::top_owner(const Pod& pod, Lineage& lineage) {
  const std::string& space = pod.metadata.space;
  const bool is_queued = !pod.queueing->queue.empty();
  if (Assembly* top = climb_by_label(space, pod.spec.labels, is_queued, lineage)) return top;
  const std::optional<Owner> owner = pod.controller();
  return owner ? climb(space, *owner, pod.spec.labels, is_queued, lineage) : nullptr;
}

// Where the way up is broken, it is the pod's own group, which then says so.
Identity Assembler::top_group(const Pod& pod, Lineage& lineage) {
  Identity own =
      Identity::of(pod.metadata.space, pod.spec.common->link->name, pod.spec.common->link->type);
  Identity next = own;
  for (size_t depth = 0; depth <= kMaxGroupDepth; ++depth) {
    const Assembly* found = find(lineage.leads.emplace_back(next));
    if (!found || !found->group) break;
    if (!found->group->owner) return next;
    next = Identity::of(own.space, found->group->owner->name, kCompositeType);
  }
  return own;
}

Identity Assembler::home_of(const Pod& pod, Lineage& lineage) {
  const std::string& space = pod.metadata.space;
  if (!pod.membership->group.empty())
    return {space, pod.membership->group, Identity::Kind::PodGroup};
  const Assembly* top = top_owner(pod, lineage);
  const bool is_of_job = pod.owner && pod.owner->kind == kJobOwner;
  if (pod.spec.common->link) {
    Identity group = top_group(pod, lineage);
    const bool is_loose = top && top->framework && top->framework->gang == Gang::None;
    const Assembly* named = find(group);
    // Only the group says what a Job's gang is, or how a framework's is divided.
    const bool is_needed = top && pod.spec.common->tenancy && top->queueing()->queue.empty() &&
                           !top->volcano_job() &&
                           (top->job || (named && named->group && named->group->terms &&
                                         !named->group->terms->sub_groups.empty()));
    const bool leads_its_own =
        !top && pod.followers && pod.spec.common->link->type == kVolcanoGroupType;
    if (top ? is_loose || is_needed || defers_to_group(*top) : !is_of_job && !leads_its_own)
      return group;
  }
  if (top) return *top->identity;
  if (is_of_job) return {space, pod.owner->name, Identity::Kind::Job};
  return {space, pod.metadata.name, Identity::Kind::Pod};
}

// A pod that has ended still counts for an owner that is seen later. It must not turn up as a
// workload of its own when its owner goes.
bool Assembler::may_move(const Pod& pod, const Identity& home) const {
  if (pod.live()) return true;
  const Assembly* owner = assembly(home);
  return owner && owner->submission();
}

// Any owner may turn out to be queued, so all have their pods. A Deployment's say so themselves.
void Assembler::enrol(PodRecord& record, Assembly* former_home) {
  const Pod& pod = record.pod;
  if (!settings_.pilot.covers(pod.metadata.space)) return;
  const bool is_named = settings_.answers_to(pod.spec.common->scheduler);
  const bool is_queued = !pod.queueing->queue.empty();
  record.steered = is_named;
  if (!is_named && !is_queued && !pod.spec.common->link && pod.owner &&
      pod.owner->kind == "ReplicaSet.apps")
    return;
  Identity identity = home_of(pod, record.lineage);
  if (former_home && former_home->identity->kind != Identity::Kind::PodGroup &&
      !may_move(pod, identity))
    identity = *former_home->identity;
  std::erase(record.lineage.leads, identity);
  record.lineage.leads.shrink_to_fit();
  follow(record.lineage, static_cast<uint64_t>(record.id));
  const bool is_alone = identity.kind == Identity::Kind::Pod && identity.name == pod.metadata.name;
  const bool may_be_queued = is_queued || (!is_alone && pod.membership->group.empty());
  record.steered |= may_be_queued && (pod.spec.common->awaits_release || !pod.handed_node.empty());
  if (!record.steered && !may_be_queued) return;

  Assembly& home = assembly_for(identity);
  record.home = record.assembly = &home;
  home.pods.emplace(record.id, &record);
  if ((pod.rejected || pod.has_unhealthy_device) && pod.bound()) home.shun(pod.spec.node);
  if (is_alone && pod.followers) {
    home.framework = std::make_shared<Framework>(framework_of(pod));
    unsettle(identity);
  }
  const bool is_routine =
      is_settled(home) && !pod.rejected && (pod.live() || counts_for_nothing(pod));
  record.is_arriving = is_routine && pod.live();
  if (record.is_arriving) arrivals_.push_back(record.id);
  is_routine ? static_cast<void>(record.is_surplus = true) : mark_changed(home);
  if (is_routine && !pod.live()) record.rank.reset();
}

void Assembler::leave(PodRecord& record) {
  unfollow(record.lineage, static_cast<uint64_t>(record.id));
  if (!record.assembly) return;
  const bool has_shrunk = shrink(record);
  Assembly* assembly = std::exchange(record.assembly, nullptr);
  Assembly* home = std::exchange(record.home, nullptr);
  assembly->pods.erase(record.id);
  home->extras.erase(record.id);
  record.is_arriving = false;
  if (has_shrunk) {
    home->casting->annexes.erase(assembly->id);
    assembly->annex.reset();
    mark_changed(*assembly);
  }
  if (has_shrunk || (assembly == home && is_settled(*home) && counts_for_nothing(record.pod)))
    return changes_.touched.push_back(home->id);
  if (assembly->is_lone_annex() && !assembly->is_increment()) record.rank.reset();
  if (home->framework && home->framework->is_driver() &&
      home->identity->name == record.pod.metadata.name) {
    home->framework.reset();
    unsettle(*home->identity);
  }
  mark_changed(*assembly);
  mark_changed(*home);
}

void Assembler::follow(const Lineage& lineage, uint64_t follower) {
  for (const Identity& lead : lineage.leads) followers_[lead].insert(follower);
}

void Assembler::unfollow(Lineage& lineage, uint64_t follower) {
  for (const Identity& lead : std::exchange(lineage, {}).leads) {
    const auto entry = followers_.find(lead);
    if (entry == followers_.end()) continue;
    entry->second.erase(follower);
    if (entry->second.empty()) followers_.erase(entry);
  }
}

void Assembler::unsettle(const Identity& owner) {
  const Assembly* own = find(owner);
  if (followers_.contains(owner) || (own && own->pods.size() + own->extras.size() > 0))
    unsettled_.insert(owner);
}

// This waits for the flush, by which time the pods of a deleted owner may have gone as well.
void Assembler::resettle() {
  std::set<PodId> pods;
  for (const Identity& owner : std::exchange(unsettled_, {})) {
    for (const PodRecord* record : pods_under(owner)) pods.insert(record->id);
    if (!followers_.contains(owner)) continue;
    for (const uint64_t id : followers_[owner]) {
      if (const auto part = assemblies_by_id_.find(WorkloadId{id}); part != assemblies_by_id_.end())
        mark_changed(*part->second);
    }
  }
  for (const PodId id : pods) {
    PodRecord& record = *pods_.find(id);
    Assembly* former_home = record.home;
    Lineage lineage;
    const Identity home = home_of(record.pod, lineage);
    std::erase(lineage.leads, home);
    const bool is_settled =
        former_home && *former_home->identity == home && lineage == record.lineage;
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

std::vector<const PodRecord*> Assembler::pods_under(const Identity& owner) const {
  std::vector<const PodRecord*> all;
  if (const Assembly* own = assembly(owner); own && !own->annex) {
    for (const auto* pods : {&own->pods, &own->extras}) {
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

void Assembler::follow_owner(Assembly& assembly) {
  const auto id = static_cast<uint64_t>(assembly.id);
  unfollow(assembly.lineage, id);
  const Submission* own = assembly.submission();
  assembly.is_part = own && defers_to_group(assembly);
  assembly.is_left_suspended = false;
  assembly.owners_queue.clear();
  if (!own || assembly.group || !own->managed()) return;
  const std::string& space = own->metadata.space;
  const bool is_queued = !own->queueing.queue.empty();
  const Labels labels = pod_labels_of(assembly);
  // What a pod owns, such as the workers of a LeaderWorkerSet's leader, goes where its own pods go.
  const Assembly* top = own->owner->kind == "Pod"
                            ? climb_by_label(space, labels, is_queued, assembly.lineage)
                            : climb(space, *own->owner, labels, is_queued, assembly.lineage);
  assembly.is_part |=
      top && top != &assembly && (!is_queued || !top->submission()->queueing.queue.empty());
  assembly.is_left_suspended = top && is_left_suspended(*own, *top);
  follow(assembly.lineage, id);
  // A helper has the gate of the template that it was made from, which only an admission lifts.
  if (top || !assembly.job || !assembly.job->pods.common->awaits_release) return;
  const Assembly* owner = find(Identity::of(space, own->owner->name, own->owner->kind));
  if (owner && is_helper_of(*owner, labels))
    assembly.owners_queue = owner->framework->queueing.queue;
}

// Its owner may only be on its way, and then it is better that it does not start by itself.
void Assembler::await_owner(Assembly& assembly, Workload& workload, Time now) {
  const Lineage& lineage = assembly.lineage.lacks_owner || assembly.pods.empty()
                               ? assembly.lineage
                               : assembly.pods.begin()->second->lineage;
  const Duration patience = lineage.expects_owner ? kTimeForWatch : kTimeForOwner;
  assembly.orphaned_at = lineage.lacks_owner ? std::min(assembly.orphaned_at, now) : kNever;
  assembly.awaits_owner = lineage.lacks_owner && now < assembly.orphaned_at + patience;
  if (!assembly.awaits_owner) return;
  block(workload, {Blocker::Kind::Incomplete, "waits for its owner to appear"});
  alarms_.set_by(assembly.id, assembly.orphaned_at + patience);
}

}  // namespace muster::assembly
