#include "scheduler/cache/workload_builder.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/health/stuck_pods.h"
#include "scheduler/cache/pod_sets.h"
#include "scheduler/cache/queue_binding.h"
#include "scheduler/cache/timing.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

// Each kind has a watch of its own, and that of a CRD begins within ten seconds of its creation.
constexpr Duration kTimeForOwner = std::chrono::seconds(15);
// A watch that is known to work may still fall behind, or fail for a while.
constexpr Duration kTimeForWatch = std::chrono::minutes(15);

// Whether only the engine knows of the entry's quota and nodes, so that they can be taken back.
bool is_only_planned(const WorkloadEntry& entry) {
  return !entry.queue.empty() && entry.uses_kueue_workload() && !entry.recorded_admission() &&
         !entry.has_running_pods();
}

const std::vector<std::string>& nodes_avoided_by(const WorkloadEntry& entry) {
  const bool uses_roots = entry.is_single_pod_child() || entry.is_increment();
  return uses_roots ? entry.pods.begin()->second->root_owner->avoided_nodes : entry.avoided_nodes;
}

}  // namespace

WorkloadBuilder::WorkloadBuilder(engine::Engine& engine, const Settings& settings,
                                 WorkloadEntryStore& entries, const OwnedPodGroups& owned_groups,
                                 NodeCache& nodes, const dialects::KueueQueues& queues,
                                 const ResourceQuotaCache& resource_quotas,
                                 TemplatePodBuilder& templates, const HistoryTracker& history)
    : engine_(engine),
      settings_(settings),
      entries_(entries),
      owned_groups_(owned_groups),
      nodes_(nodes),
      queues_(queues),
      resource_quotas_(resource_quotas),
      templates_(templates),
      history_(history) {}

// Increments go last, since they take their priority and flavors from their gangs.
void WorkloadBuilder::rebuild_dirty(Time now) {
  entries_.move_dirty_increments_last();
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < entries_.dirty().size(); ++next) {
    WorkloadEntry& entry = entries_.at(entries_.dirty()[next]);
    templates_.update_job_template(entry);
    sync_to_engine(entry, now);
    entry.is_dirty = false;
    if (!entry.has_templates_in_use()) templates_.dry_runs().forget(entry.id);
    if (entry.owner_object() || !entry.pods.empty() || !entry.kueue_workloads.empty()) continue;
    nodes_.flaky_nodes().forget(entry.id);
    entries_.erase(entry);
  }
}

void WorkloadBuilder::sync_to_engine(WorkloadEntry& entry, Time now) {
  // An owner that is created again under its name inherits neither capacity nor quota.
  if (const dialects::OwnerObject* owner = entry.owner_object();
      owner && owner->metadata.uid != entry.owner_uid_in_engine &&
      !std::exchange(entry.owner_uid_in_engine, owner->metadata.uid).empty()) {
    engine_.remove_workload(entry.id);
    entry.failed_write = {};
  }
  std::optional<Workload> workload = build(entry, now);
  if (!workload) return engine_.remove_workload(entry.id);
  const bool is_plan_outdated = await_dry_run(entry, *workload);
  const bool is_plan_refused = await_write_retry(entry, *workload, now);
  if (is_plan_outdated || is_plan_refused) engine_.remove_workload(entry.id);
  engine_.set_workload(entry.id, std::move(*workload));
}

std::optional<Workload> WorkloadBuilder::build(WorkloadEntry& entry, Time now) {
  Workload workload = build_members(entry);
  const bool is_empty = workload.root.size() == 0 && !workload.blocker;
  // Increments run on after the minimum has succeeded, so even an empty gang has terms to share.
  const bool may_have_increments = entry.gang_state && entry.gang_state->has_gang && entry.is_ours;
  if (is_empty && !may_have_increments) return std::nullopt;
  if (entry.kueue_workload && entry.kueue_workload->finished()) return std::nullopt;

  if (entry.as_child) apply_child_terms(entry, workload);
  await_missing_owner(entry, workload, now);
  workload.name = entry.key->namespaced_name();
  workload.avoided_nodes = nodes_avoided_by(entry);
  workload.pod_priority = workload.priority;
  nodes_.tiers().resolve(workload);
  if (!entry.queue.empty()) bind_to_queue(entry, queues_, resource_quotas_, settings_, workload);
  workload.timing = timing_of(entry);
  history_.apply_dependencies(entry, workload);
  apply_protection(entry, workload);
  if (entry.queue_placement) apply_queue_placement(entry, workload);
  workload.has_controller = has_controller(entry);
  if (entry.needs_queue) {
    workload.blocker = {
        Blocker::Kind::Misconfigured,
        fmt::format("needs a queue, which the label {} names", dialects::kQueueNameLabel)};
  }
  if (entry.adds_to_gang()) apply_gang_terms(entries_.at(entry.as_child->parent), workload);
  if (may_have_increments) share_terms_with_increments(entry, workload);
  return is_empty ? std::nullopt : std::optional(std::move(workload));
}

Workload WorkloadBuilder::build_members(WorkloadEntry& entry) const {
  entry.is_ours = is_ours(entry, settings_);
  entry.stuck_pod = PodId::None;
  entry.is_stuck = false;
  Workload workload;
  if (entry.is_ours) {
    workload = workload_of(entry);
    apply_pod_group(entry, workload);
    block_on_stuck_pod(entry, entries_, nodes_.health(), workload);
  }
  // More pods could start on a failed group's admission, so it counts until it is taken back.
  if (entry.key->kind == WorkloadKey::Kind::PodGroup && !entry.gang_state &&
      entry.recorded_admission() && phase_of(entry) == dialects::Phase::Failed) {
    workload = {.blocker = Blocker{Blocker::Kind::Incomplete, "has lost all its pods"},
                .evictable = false};
  }
  return workload;
}

// The group may be the entry's owner, one that was made for the owner, or one that the pods name.
void WorkloadBuilder::apply_pod_group(const WorkloadEntry& entry, Workload& workload) const {
  if (entry.owner->traits().is_own_pod_group || entry.is_single_pod_child() || entry.is_increment())
    return;
  const auto* group = entry.owner->as<dialects::PodGroup>();
  if (!group) group = owned_groups_.options_source(entry);
  if (!group) group = apply_named_group(entry, workload);
  if (!group) return;
  const PodDefaults& defaults = templates_.defaults();
  workload.evictable &= group->preemptable;
  workload.priority = defaults.priority_of(*group).value_or(workload.priority);
  workload.preempts &= group->preempts && defaults.allows_preemption(group->priority_class);
}

// Where a Job or a framework is the gang, the group that its pods name adds its minimum and its
// topology. Returns that group, or null.
const dialects::PodGroup* WorkloadBuilder::apply_named_group(const WorkloadEntry& entry,
                                                             Workload& workload) const {
  if (entry.pods.empty()) return nullptr;
  const auto& link = entry.pods.rbegin()->second->pod.spec.common->link;
  if (!link || link->type == dialects::kApplicationType) return nullptr;
  const WorkloadEntry* named =
      entries_.find(WorkloadKey::of(entry.key->ns, link->name, link->type));
  const dialects::PodGroup* group = named ? named->owner->as<dialects::PodGroup>() : nullptr;
  if (!group) {
    if (entry.waiting_pods > 0) {
      workload.blocker = {Blocker::Kind::Incomplete,
                          fmt::format("waits for its {} {}, which does not exist",
                                      link->type.substr(0, link->type.find('.')), link->name)};
    }
    return nullptr;
  }
  Group& root = workload.root;
  if (root.minimum && group->minimum > 1) {
    root.minimum = group->minimum;
    check_complete(workload, root.size(), group->minimum);
  }
  if (root.topology_request.level.empty() && !group->topology_key.empty()) {
    root.topology_request.kind = TopologyRequest::Kind::None;
    confine(root, one_domain_of(group->topology_key));
  }
  return group;
}

// A missing owner may only be late. Its pods should then not start by themselves, outside its gang.
void WorkloadBuilder::await_missing_owner(WorkloadEntry& entry, Workload& workload, Time now) {
  const OwnerChain& chain = entry.owner_chain.lacks_owner || entry.pods.empty()
                                ? entry.owner_chain
                                : entry.pods.begin()->second->owner_chain;
  const Duration timeout = chain.expects_owner ? kTimeForWatch : kTimeForOwner;
  entry.orphaned_at = chain.lacks_owner ? std::min(entry.orphaned_at, now) : kNever;
  entry.awaits_owner = chain.lacks_owner && now < entry.orphaned_at + timeout;
  if (!entry.awaits_owner) return;
  block(workload, {Blocker::Kind::Incomplete, "waits for its owner to appear"});
  entries_.timers().set_no_later_than(entry.id, entry.orphaned_at + timeout);
}

void WorkloadBuilder::share_terms_with_increments(WorkloadEntry& gang, const Workload& workload) {
  GangTerms terms = terms_of(gang, workload);
  if (terms == gang.gang_state->terms) return;
  gang.gang_state->terms = std::move(terms);
  for (const WorkloadId id : gang.gang_state->children) {
    if (WorkloadEntry& child = entries_.at(id); child.is_increment()) entries_.mark_dirty(child);
  }
}

// A workload keeps its place in the queue while its dry run is in flight. It preempts nothing and
// its admission is not recorded, since a webhook may yet make its pods larger or more constrained.
bool WorkloadBuilder::await_dry_run(WorkloadEntry& entry, Workload& workload) const {
  const bool is_awaited = templates_.dry_runs().is_awaited_by(entry.id) && !entry.has_live_pods();
  // An admission that was not withheld may already be on its way to the API server.
  const bool may_withhold = entry.awaits_dry_run || !engine_.admission(entry.id);
  const bool was_withheld =
      std::exchange(entry.awaits_dry_run, is_awaited && may_withhold && is_only_planned(entry));
  workload.preempts &= !is_awaited;
  const Workload* planned = was_withheld ? engine_.workload(entry.id) : nullptr;
  return planned && planned->root != workload.root && engine_.admission(entry.id) &&
         is_only_planned(entry);
}

// A workload whose admission the API server refuses must not keep quota from others until the
// retry.
bool WorkloadBuilder::await_write_retry(const WorkloadEntry& entry, Workload& workload, Time now) {
  const FailedWrite* failure = entry.failed_write.get();
  if (!failure || failure->retry_at <= now) return false;
  entries_.timers().set_no_later_than(entry.id, failure->retry_at);
  if (failure->is_of_eviction() || !is_only_planned(entry)) return false;
  block(workload, {Blocker::Kind::Refused, failure->message});
  return engine_.admission(entry.id) != nullptr;
}

}  // namespace muster::cache
