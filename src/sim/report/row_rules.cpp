#include "sim/report/row_rules.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"
#include "scheduler/status/wait_status.h"

namespace muster::sim {
namespace {

// Whether it has nothing but gangs, each of which has a row of its own.
bool is_divided_into_gangs(const cache::WorkloadEntry& entry, const cache::CacheView& cache) {
  if (!entry.gang_state || entry.gang_state->has_gang) return false;
  if (entry.owner->traits().gang_mode == dialects::GangMode::PerReplica) return true;
  const auto& children = entry.gang_state->children;
  return !children.empty() && !shares_parent_row(*cache.workload(*children.begin()));
}

std::string reported_kind(const cache::WorkloadEntry& entry) {
  const auto* job = entry.owner->as<dialects::Job>();
  return job && job->owner && !job->has_parent() ? "CronJob" : entry.kind_name();
}

// The one controller of all the pods of a group in a Volcano or YuniKorn queue, or null.
const cache::WorkloadEntry* sole_controller(const cache::WorkloadEntry& group,
                                            const cache::CacheView& cache) {
  const std::vector<const cache::PodRecord*> pods = cache.pods_under(*group.key);
  if (pods.empty() || !pods[0]->pod.spec.common->queue_annotations) return nullptr;
  const std::optional<dialects::OwnerReference> controller = pods[0]->pod.controller();
  const auto is_controlled = [&](const cache::PodRecord* record) {
    return record->pod.controller() == controller;
  };
  if (!controller || !std::ranges::all_of(pods, is_controlled)) return nullptr;
  const cache::WorkloadEntry* owner =
      cache.workload(cache::WorkloadKey::of(group.key->ns, controller->name, controller->kind));
  return owner && owner->is_part ? owner : nullptr;
}

}  // namespace

bool shares_parent_row(const cache::WorkloadEntry& entry) {
  return entry.is_single_pod_child() || entry.is_increment();
}

bool has_own_row(const cache::WorkloadEntry& entry, const cache::CacheView& cache) {
  return !shares_parent_row(entry) && !entry.is_part && !is_divided_into_gangs(entry, cache);
}

status::WorkloadSummary row_identity(const cache::WorkloadEntry& entry,
                                     const cache::CacheView& cache) {
  const cache::WorkloadEntry* controller =
      entry.is_group() && !entry.as_child ? sole_controller(entry, cache) : nullptr;
  const cache::WorkloadEntry& shown = controller ? *controller : entry;
  return {shown.key->ns, shown.key->name, reported_kind(shown)};
}

std::vector<const cache::PodRecord*> running_child_pods(const cache::WorkloadEntry& entry,
                                                        const cache::CacheView& cache) {
  std::vector<const cache::PodRecord*> pods;
  if (!entry.gang_state) return pods;
  for (const WorkloadId id : entry.gang_state->children) {
    const cache::WorkloadEntry& child = *cache.workload(id);
    if (!shares_parent_row(child)) continue;
    for (const auto& [pod, record] : child.pods) {
      if (record->running()) pods.push_back(record);
    }
  }
  return pods;
}

std::optional<status::WorkloadState> final_state(const cache::WorkloadEntry& entry) {
  const dialects::Phase phase = cache::phase_of(entry);
  if (phase == dialects::Phase::Succeeded) return status::WorkloadState::Finished;
  if (phase == dialects::Phase::Failed || cache::deactivation_of(entry))
    return status::WorkloadState::Failed;
  return std::nullopt;
}

bool runs_as_gang(const cache::WorkloadEntry& entry) {
  return cache::is_gang(entry) && !entry.owner->traits().has_independent_pods;
}

bool is_whole(const cache::WorkloadEntry& entry, const engine::Engine& engine) {
  const Workload* workload = engine.workload(entry.id);
  if (!workload) return entry.waiting_pods == 0;
  const bool has_late_pods = entry.owner->traits().has_late_pods;
  bool lacks_pod = false;
  int waiting_late_pods = 0;
  workload->root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) {
      lacks_pod |= !member.late || !has_late_pods;
    } else if (member.late && entry.pods.at(member.pod)->waiting()) {
      ++waiting_late_pods;
    }
  });
  return entry.waiting_pods == waiting_late_pods && !lacks_pod &&
         (!workload->blocker || workload->blocker->is_final());
}

bool counts_every_loss(const cache::WorkloadEntry& entry) {
  if (!entry.gang_state) return true;
  if (!entry.is_application() || entry.pods.empty()) return false;
  const CopyOnWrite<dialects::OwnerReference>& owner = entry.first_pod().owner;
  return owner && owner->kind == dialects::kJobOwner;
}

std::string row_reason(const cache::WorkloadEntry& entry, engine::Engine& engine,
                       const cache::CacheView& cache) {
  if (std::optional<status::WaitStatus> wait = status::wait_status(entry, engine, cache))
    return std::move(wait->message);
  if (!entry.gang_state) return {};
  for (const WorkloadId id : entry.gang_state->children) {
    const cache::WorkloadEntry& child = *cache.workload(id);
    if (shares_parent_row(child) && child.waiting_pods > 0) {
      return fmt::format("{}{}: {}", child.is_single_pod_child() ? "pod " : "", child.key->name,
                         row_reason(child, engine, cache));
    }
    if (std::string issue = cache::describe_pod_issue(child, cache.node_health()); !issue.empty())
      return issue;
  }
  return {};
}

std::optional<engine::StartEstimate> row_estimate(const cache::WorkloadEntry& entry,
                                                  engine::Engine& engine, Time now) {
  if (entry.is_dispatched && entry.recorded_admission()) return std::nullopt;
  // An owner with no gang starts when its first child does.
  const bool has_only_children =
      entry.gang_state && !entry.gang_state->has_gang && !entry.gang_state->children.empty();
  const WorkloadId first = has_only_children ? *entry.gang_state->children.begin() : entry.id;
  return engine.estimate(first, now).value_or(engine::StartEstimate{});
}

}  // namespace muster::sim
