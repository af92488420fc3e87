#include "scheduler/controllers/volcano/status_controller.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/volcano/queue_status.h"
#include "scheduler/controllers/volcano/jobs.h"
#include "scheduler/status/quota_totals.h"

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using cache::WorkloadEntry;
using cache::WorkloadKey;
using dialects::PodGroup;
using dialects::volcano::VolcanoQueues;

constexpr Duration kStatusDebounce = 3s;
// How long a group waits for its controller to show in the cache.
constexpr Duration kControllerTimeout = 1min;
constexpr Duration kRecheckDelay = 5s;
constexpr Duration kGroupRetryDelay = 1s;
constexpr int kGroupSyncsAtOnce = 64;

// The entry's owner, if the entry exists and is a Volcano PodGroup's own. Otherwise null.
const PodGroup* volcano_group_in(const WorkloadEntry* entry) {
  const auto* group = entry && !entry->as_child ? entry->owner->as<PodGroup>() : nullptr;
  return group && group->options ? group : nullptr;
}

bool awaits_admission(const PodGroup& group) {
  return group.status.phase.empty() || group.status.phase == "Pending";
}

bool is_ended_job(const WorkloadEntry* entry) {
  const dialects::FrameworkJob* job = volcano_job_in(entry);
  return job && job->ended();
}

struct GroupPodCounts {
  explicit GroupPodCounts(const std::vector<const cache::PodRecord*>& pods) {
    for (const cache::PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      placed += static_cast<int>(pod.bound() && !pod.metadata.deleting);
      live += static_cast<int>(pod.live());
      status.running += static_cast<int>(pod.live() && pod.phase == dialects::Phase::Running);
      status.succeeded += static_cast<int>(pod.phase == dialects::Phase::Succeeded);
      status.failed += static_cast<int>(pod.phase == dialects::Phase::Failed);
      if (record->waiting() && !record->entry->as_child && !pod.condition->reason.empty())
        wait = &*pod.condition;
    }
  }

  int placed = 0;
  int live = 0;
  dialects::GroupStatus status;
  const dialects::WaitCondition* wait = nullptr;  // of the last pod of the gang that waits
};

void set_unschedulable(const std::string& message, bool lacks_pods, dialects::GroupStatus& status,
                       Time now) {
  if (message.empty() && !status.conditions.find("Unschedulable")) return;
  status.conditions.set({"Unschedulable", !message.empty(),
                         lacks_pods ? "NotEnoughTasks" : "NotEnoughResources", message, now});
}

}  // namespace

Time VolcanoStatusController::next_deadline() const {
  if (!writes_.empty()) return kAtOnce;
  return std::min(group_queue_.next_deadline(), queues_timer_.next_deadline());
}

void VolcanoStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.pod_groups) {
    // After a restart, every group must be counted before the first status of its Queue is written.
    if (const PodGroup* group = volcano_group_in(cache_.workload(id)))
      group_queue_.add(id, !has_started_ || awaits_admission(*group) ? now : now + kStatusDebounce);
  }
  for (const WorkloadId id : changes.workloads) {
    const WorkloadEntry* entry = cache_.workload(id);
    if (groups_.contains(id) && !volcano_group_in(entry)) forget_group(id);
    if (const WorkloadEntry* group = is_ended_job(entry) ? cache_.owned_pod_group(*entry) : nullptr)
      group_queue_.add(group->id, now + kStatusDebounce);
  }
  if (cache_.queue_sources().volcano().all().empty() ||
      !settings_.is_own_scheduler_name(dialects::kVolcano))
    return;
  if (changes.controller_objects || changes.queue_sources) queues_timer_.request_at(now);
  if (!changes.touched.empty()) queues_timer_.request_at(now + kStatusDebounce);
}

void VolcanoStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.admissions) {
    const WorkloadEntry* entry = cache_.owned_pod_group(*cache_.workload(id));
    if (const PodGroup* group = volcano_group_in(entry); group && awaits_admission(*group))
      group_queue_.add(entry->id, now);
  }
}

std::optional<Write> VolcanoStatusController::next_write(Time now) {
  has_started_ = true;
  for (int syncs = 0; syncs < kGroupSyncsAtOnce; ++syncs) {
    const std::optional<WorkloadId> id = group_queue_.pop(now);
    if (!id) break;
    const WorkloadEntry* entry = cache_.workload(*id);
    const PodGroup* group = volcano_group_in(entry);
    if (!group) continue;
    if (std::optional<Write> write = sync_group(*entry, *group, now)) return write;
  }
  const bool are_groups_counted = group_queue_.next_deadline() > now;
  if (writes_.empty() && are_groups_counted && queues_timer_.take_due(now)) sync_queues();
  return pop_write(writes_);
}

void VolcanoStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind == Outcome::Kind::Done) return;
  if (write.workload != WorkloadId::None)
    return group_queue_.add(write.workload, now + kGroupRetryDelay);
  written_.erase(dialects::object_of(write.action).uid);
  queues_timer_.request_at(now + kRecheckDelay);
}

std::optional<Write> VolcanoStatusController::sync_group(const WorkloadEntry& entry,
                                                         const PodGroup& group, Time now) {
  const std::vector<const cache::PodRecord*> pods = cache_.pods_under(*entry.key);
  const WorkloadEntry& scheduled = scheduled_entry_of(entry, group);
  const bool stands_alone = &scheduled == &entry;
  forget_group(entry.id);
  if (!scheduled.queue_placement && !settings_.is_own_scheduler_name(dialects::kVolcano) &&
      std::ranges::none_of(pods, &cache::PodRecord::is_managed))
    return std::nullopt;
  GroupPodCounts counts(pods);
  dialects::GroupStatus& status = counts.status;
  status.conditions = group.status.conditions;
  std::string message;
  if (counts.placed >= std::max(1, group.minimum)) {
    status.phase = counts.live == 0 ? "Completed" : "Running";
    status.conditions.set({"Scheduled", true, "tasks in gang are ready to be scheduled", "", now});
  } else if (is_ended_job(&scheduled)) {
    status.phase = "Completed";
  } else {
    if (awaits_admission(group) && counts.placed == 0)
      message = pending_reason(group, scheduled, now);
    status.phase = message.empty() ? "Inqueue" : "Pending";
    if (counts.wait && status.running > 0) status.phase = "Unknown";
    // No event tells a group without pods that quota has been freed.
    if (!message.empty() && stands_alone) group_queue_.add(entry.id, now + kRecheckDelay);
    if (counts.wait) message = counts.wait->message;
  }
  set_unschedulable(message, counts.wait && counts.wait->reason == "Incomplete", status, now);
  const std::string& queue = scheduled.queue_placement->queue;
  groups_[entry.id] = {queue, status.phase};
  if (status.phase == "Inqueue" && pods.empty() && stands_alone)
    gate_.set_aside(entry.id, queue, group.options->min_resources);
  if (status == group.status) return std::nullopt;
  return Write{dialects::SetGroupStatus{group.metadata, group.endpoint, std::move(status)},
               entry.id};
}

void VolcanoStatusController::forget_group(WorkloadId id) {
  groups_.erase(id);
  gate_.release(id);
}

const WorkloadEntry& VolcanoStatusController::scheduled_entry_of(const WorkloadEntry& entry,
                                                                 const PodGroup& group) const {
  const WorkloadEntry* owner =
      group.controller ? cache_.workload(WorkloadKey::of(entry.key->ns, group.controller->name,
                                                         group.controller->kind))
                       : nullptr;
  return *(owner && owner->queue_placement->admits_before_pods ? owner : &entry);
}

std::string VolcanoStatusController::pending_reason(const PodGroup& group,
                                                    const WorkloadEntry& scheduled,
                                                    Time now) const {
  // The owner's watch may be behind, and a group does not go back from Inqueue.
  if (now < group.metadata.created + kControllerTimeout && cache_.lacks_controller(group))
    return "waits for its owner to appear";
  if (!scheduled.queue_placement) return {};
  const dialects::QueuePlacement& placement = *scheduled.queue_placement;
  if (placement.blocker) return placement.blocker->message;
  if (placement.admits_before_pods) {
    const bool waits = engine_.workload(scheduled.id) && !engine_.admission(scheduled.id);
    return waits ? "waits for room; the events of " + scheduled.key->name + " say why" : "";
  }
  const auto shortfall =
      gate_.check(engine_.quotas(), placement.queue, group.options->min_resources);
  if (!shortfall) return {};
  const auto& [resource, needed, left] = *shortfall;
  return fmt::format("needs {} of {}, and the queue {} has {} left",
                     format_amount(resource, needed), resource, placement.queue,
                     format_amount(resource, left));
}

void VolcanoStatusController::sync_queues() {
  std::map<std::string, std::map<std::string, int>> groups;  // by queue and phase
  for (const auto& [id, state] : groups_) ++groups[state.queue][state.phase];
  const status::QuotaTotals totals(engine_.quotas());
  const VolcanoQueues& queues = cache_.queue_sources().volcano();
  std::map<std::string, std::string> before = std::exchange(written_, {});
  for (const auto& [name, queue] : queues.all()) {
    if (!queues.is_in_scope(name)) continue;
    const std::string in_forest = VolcanoQueues::forest_name(name);
    const std::string& json = written_[queue.metadata.uid] = dialects::volcano::encode_queue_status(
        {apply_commands(queue), std::move(groups[in_forest]), totals.by_resource(in_forest)});
    if (before[queue.metadata.uid] != json)
      writes_.emplace_back(dialects::volcano::SetVolcanoQueueStatus{queue.metadata, json});
  }
}

bool VolcanoStatusController::apply_commands(const dialects::volcano::VolcanoQueue& queue) {
  for (const auto& [key, command] : cache_.controller_objects().commands) {
    if (!settings_.volcano.controllers || !command.target.kind.starts_with("Queue") ||
        command.target.name != queue.metadata.name || !command.action.ends_with("Queue"))
      continue;
    // Anybody can create a Command in their own namespace, but a Queue is shared by all.
    if (command.metadata.ns != "default") continue;
    const bool closes = dialects::equals_ignoring_case(command.action, "CloseQueue");
    if (closes != queue.spec.is_closed) return closes;
    writes_.emplace_back(dialects::volcano::DeleteCommand{command.metadata});
    break;
  }
  return queue.spec.is_closed;
}

}  // namespace muster::controllers::volcano
