#include "scheduler/controllers/pod_group_status_controller.h"

#include "scheduler/status/messages.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;
using cache::PodRecord;
using dialects::GroupStatus;
using dialects::Phase;
using dialects::PodGroup;

constexpr Duration kGroupRest = 1s;
constexpr Duration kGroupStatusPause = 5s;
constexpr int kGroupsAtOnce = 16;
constexpr const char* kDisruption = "DisruptionTarget";

struct PodGroupCounts {
  explicit PodGroupCounts(const std::vector<const PodRecord*>& pods) : all(std::ssize(pods)) {
    for (const PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      is_ours |= record->is_managed;
      bound += static_cast<int>(pod.bound());
      running += static_cast<int>(pod.phase == Phase::Running);
      succeeded += static_cast<int>(pod.phase == Phase::Succeeded);
      failed += static_cast<int>(pod.phase == Phase::Failed);
      if (!record->waiting()) continue;
      gang_waits |= !record->entry->as_child;
      // The gang's reason says more than that of a pod that waits for the gang.
      if (!pod.condition->reason.empty() && (!wait || !record->entry->as_child))
        wait = &*pod.condition;
    }
  }

  int64_t all;
  int64_t bound = 0;
  int64_t running = 0;
  int64_t succeeded = 0;
  int64_t failed = 0;
  bool is_ours = false;
  bool gang_waits = false;
  const dialects::WaitCondition* wait = nullptr;
};

const char* phase_of(const PodGroupCounts& pods, int64_t minimum) {
  if (pods.succeeded >= minimum) return "Finished";
  if (pods.failed > 0 && pods.failed + pods.running + pods.succeeded >= minimum) return "Failed";
  if (pods.running + pods.succeeded >= minimum) return "Running";
  return pods.all >= minimum ? "Scheduling" : "Pending";
}

void set_scheduled(const PodGroup& group, const PodGroupCounts& pods, Time now,
                   dialects::Conditions& conditions) {
  const bool is_composite = group.type() == dialects::kCompositeType;
  const bool is_final = group.endpoint.version != "v1alpha2";
  const std::string type =
      group.endpoint.api->kind + (is_final ? "InitiallyScheduled" : "Scheduled");
  if (is_composite ? pods.bound > 0 && !pods.gang_waits
                   : pods.bound >= std::max(1, group.minimum)) {
    conditions.set({type, true, "Scheduled", "has nodes for its minimum", now});
    if (conditions.is_true(kDisruption))
      conditions.set({kDisruption, false, "Scheduled", "has nodes again", now});
  } else if (pods.wait && !(is_final && conditions.is_true(type))) {
    const std::string& reason = pods.wait->reason;
    const bool is_known = reason == "SchedulerError" || (is_composite && reason == "Invalid");
    conditions.set({type, false, is_known ? reason : "Unschedulable", pods.wait->message, now});
  }
}

}  // namespace

void PodGroupStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.pod_groups)
    timer_queue_.set_no_later_than(id, now + kGroupRest);
}

void PodGroupStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || eviction->cause == Eviction::Cause::PartialGangTimeout ||
        !cache_.workload(id)->group)
      continue;
    disruptions_[id] = status::describe(*eviction);
    timer_queue_.set_no_later_than(id, now);
  }
}

std::optional<Write> PodGroupStatusController::next_write(Time now) {
  for (int reviews = 0; reviews < kGroupsAtOnce; ++reviews) {
    const std::optional<WorkloadId> id = timer_queue_.take_due(now);
    if (!id) break;
    const cache::WorkloadEntry* entry = cache_.workload(*id);
    const bool has_status = entry && entry->group &&
                            entry->group->type() != dialects::kGroupListType &&
                            entry->group->type() != dialects::kPodGangType &&
                            entry->group->type() != dialects::kVolcanoGroupType;
    if (std::optional<Write> write = has_status ? review(*entry, now) : std::nullopt) return write;
    disruptions_.erase(*id);
  }
  return std::nullopt;
}

std::optional<Write> PodGroupStatusController::review(const cache::WorkloadEntry& entry, Time now) {
  const PodGroup& group = *entry.group;
  const PodGroupCounts pods(cache_.pods_under(*entry.key));
  const auto disruption = disruptions_.find(entry.id);
  if (!pods.is_ours && disruption == disruptions_.end()) return std::nullopt;
  GroupStatus status = group.status;
  if (group.type() == dialects::kCoschedulingType) {
    status = {status.conditions, phase_of(pods, std::max(1, group.minimum)), pods.running,
              pods.succeeded, pods.failed};
  } else if (disruption != disruptions_.end()) {
    status.conditions.set({kDisruption, true, "PreemptionByScheduler", disruption->second, now});
  } else if (!engine_.eviction(entry.id)) {
    set_scheduled(group, pods, now, status.conditions);
  }
  if (status == group.status) return std::nullopt;
  return Write{dialects::SetGroupStatus{group.metadata, group.endpoint, std::move(status)},
               entry.id};
}

void PodGroupStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  if (outcome.kind != Outcome::Kind::Done)
    return timer_queue_.set_no_later_than(write.workload, now + kGroupStatusPause);
  if (std::get<dialects::SetGroupStatus>(write.any_write).status.conditions.is_true(kDisruption))
    disruptions_.erase(write.workload);
}

}  // namespace muster::controllers
