#include "scheduler/controllers/autoscaling/placeholder_controller.h"

#include <algorithm>

namespace muster::controllers::autoscaling {
namespace {

using namespace std::chrono_literals;

// A workload often lacks nodes only for a moment, and may get a ProvisioningRequest instead.
constexpr Duration kPlaceholderDelay = 2s;
constexpr Duration kPauseAfterRefusedPlaceholder = 1min;
// The workloads beyond this limit get their placeholders once the earlier ones have led to nodes.
constexpr size_t kMaxPlaceholders = 5000;

}  // namespace

void PlaceholderController::on_changes(const cache::CacheChanges& changes, Time now) {
  if (changes.placeholders) sync_timer_.request(now);
  if (demands_.empty()) return;
  if (!changes.workloads.empty()) sync_timer_.request(now);
  for (const WorkloadId id : changes.touched) {
    if (const auto demand = demands_.find(id); demand != demands_.end())
      demand->second.is_stale = true;
  }
}

void PlaceholderController::on_decisions(const engine::Decisions& decisions, Time now) {
  has_scale_up_plan_ |= decisions.has_scale_up_plan;
  const bool has_any =
      !context_.cache.controller_objects().placeholders.empty() || !demands_.empty();
  const bool wants_any = context_.settings.has_other_autoscaler &&
                         !context_.engine.scale_up_plan().unmet_demands.empty();
  if ((has_any || wants_any) &&
      (decisions.has_scale_up_plan || decisions.brake_changed || !decisions.admissions.empty()))
    sync_timer_.request(now);
  // The real pods of an admitted workload need the ResourceQuota that its placeholders use.
  if (std::ranges::any_of(decisions.admissions,
                          [&](WorkloadId id) { return demands_.contains(id); }))
    sync_timer_.request_at(now);
}

std::optional<Write> PlaceholderController::next_write(Time now) {
  if (sync_timer_.take_due(now)) sync(now);
  while (std::optional<Write> write = pop_write(writes_)) {
    if (try_expect(dialects::object_of(write->action), now)) return write;
  }
  while (!creations_.empty()) {
    const auto [workload, set, index] = creations_.front();
    creations_.pop_front();
    if (try_expect(set->pod(index), now)) return Write{set->creation(index), workload};
  }
  return std::nullopt;
}

// Whether a write to the pod may be sent. One whose effect does not show in time is sent again.
bool PlaceholderController::try_expect(const dialects::ObjectMeta& pod, Time now) {
  const std::pair key(pod.key(), pod.resource_version);
  const bool may_send = expectations_.try_expect(key, now);
  sync_timer_.request_at(expectations_.deadline(key));
  return may_send;
}

// Writes that have not been handed out are dropped, and found again if they are still needed.
void PlaceholderController::sync(Time now) {
  writes_.clear();
  creations_.clear();
  expectations_.erase_expired(now);
  if (!context_.settings.has_other_autoscaler || context_.engine.brake().pauses().scaling) {
    demands_.clear();
  } else if (has_scale_up_plan_) {
    update_demands(now);
  } else {
    return;  // after a restart, every placeholder would look unneeded
  }

  SetStatuses statuses;
  for (const auto& [id, demand] : demands_) {
    for (const PlaceholderSet& set : demand.sets)
      statuses.emplace(set.key_prefix(), SetStatus{id, &set, std::vector<bool>(set.size())});
  }
  sync_existing_pods(statuses);
  queue_creations(statuses, now);
}

void PlaceholderController::update_demands(Time now) {
  const dialects::KueueQueues& queues = context_.cache.queues();
  const bool queues_changed =
      std::exchange(queues_revision_, queues.revision()) != queues.revision();
  const std::vector<PodSetAssignment> no_quota;
  std::map<WorkloadId, Demand> before = std::exchange(demands_, {});
  size_t placeholders = 0;
  for (const engine::UnmetDemand& unmet : context_.engine.scale_up_plan().unmet_demands) {
    if (placeholders >= kMaxPlaceholders) break;
    if (!lacks_nodes(unmet.id)) continue;
    demands_.insert(before.extract(unmet.id));
    Demand& demand = demands_.try_emplace(unmet.id, Demand{now + kPlaceholderDelay}).first->second;
    const auto& assignments = unmet.admission ? unmet.admission->pod_sets : no_quota;
    if (demand.is_stale || queues_changed || demand.assignments != assignments) {
      demand = {demand.create_at, false, assignments,
                PlaceholderSet::for_workload(*context_.cache.workload(unmet.id),
                                             *context_.engine.workload(unmet.id), unmet.admission,
                                             queues)};
    }
    for (const PlaceholderSet& set : demand.sets) placeholders += set.size();
  }
}

// The scale-up plan may be older than the workload's start.
bool PlaceholderController::lacks_nodes(WorkloadId id) const {
  const engine::Engine& engine = context_.engine;
  if (!engine.workload(id) || engine.admission(id) || engine.start_of(id).first != kNever)
    return false;
  const cache::WorkloadEntry& entry = *context_.cache.workload(id);
  const bool awaits_kueue_workload =
      !entry.queue.empty() && entry.uses_kueue_workload() && !entry.kueue_workload;
  return !awaits_kueue_workload && entry.metadata() && !entry.awaits_dry_run &&
         engine.scale_up_plan().statuses.at(id).kind != engine::ScaleUpStatus::Kind::Requested;
}

// Deletes the placeholders that no workload needs, and marks the others as Unschedulable.
void PlaceholderController::sync_existing_pods(SetStatuses& statuses) {
  for (const auto& [key, pod] : context_.cache.controller_objects().placeholders) {
    const std::optional<PlaceholderSet::SplitKey> split = PlaceholderSet::split_key(key);
    const auto status = split ? statuses.find(split->prefix) : statuses.end();
    if (!split || status == statuses.end() || split->index >= status->second.exists.size()) {
      writes_.push_back({dialects::DeletePod{pod.metadata}});
      continue;
    }
    status->second.exists[split->index] = true;
    if (split->index == 0) learn_from_admission(*status->second.set, pod);
    if (pod.is_unschedulable) continue;
    writes_.push_back({dialects::SetWaiting{
        pod.metadata, {"Unschedulable", "stands for a pod of work that waits for nodes"}, true}});
  }
}

void PlaceholderController::queue_creations(const SetStatuses& statuses, Time now) {
  for (const auto& [prefix, status] : statuses) {
    const Time create_at = demands_.at(status.workload).create_at;
    for (size_t index = 0; index < status.exists.size(); ++index) {
      if (status.exists[index]) continue;
      if (create_at > now) {
        sync_timer_.request_at(create_at);
        break;
      }
      creations_.push_back({status.workload, status.set, index});
    }
  }
}

// Placeholders can fill a ResourceQuota, so that no dry run shows whether admission adds
// tolerations for extended resources. A placeholder shows that itself, unless it was created with
// them.
void PlaceholderController::learn_from_admission(const PlaceholderSet& set,
                                                 const dialects::PlaceholderPod& pod) {
  if (has_seen_added_tolerations_ || !pod.has_extended_tolerations ||
      !set.lacks_extended_tolerations())
    return;
  has_seen_added_tolerations_ = true;
  dry_runs_.assume_extended_tolerations();
}

void PlaceholderController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto demand = demands_.find(write.workload);
  if (outcome.kind != Outcome::Kind::Refused || demand == demands_.end() ||
      demand->second.create_at > now)
    return;
  demand->second.create_at = now + kPauseAfterRefusedPlaceholder;
  sync_timer_.request_at(now);
  if (const cache::WorkloadEntry* entry = context_.cache.workload(write.workload)) {
    context_.event_recorder.warn(
        *entry, "PlaceholderRefused",
        "cannot show an autoscaler its need for nodes: " + outcome.message);
  }
}

}  // namespace muster::controllers::autoscaling
