#include "scheduler/controllers/pod_group_status_controller.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/status/messages.h"
#include "scheduler/status/reasons.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;

// Lets the changes of a group's pods gather into one write.
constexpr Duration kGroupSyncDelay = 1s;
constexpr Duration kGroupStatusRetryDelay = 5s;
constexpr int kMaxGroupSyncsPerCall = 16;
constexpr const char* kDisruptionCondition = "DisruptionTarget";

// What a group's status needs to know of its pods.
struct PodGroupCounts {
  explicit PodGroupCounts(const std::vector<const cache::PodRecord*>& pods)
      : all(std::ssize(pods)) {
    for (const cache::PodRecord* record : pods) {
      const dialects::Pod& pod = record->pod;
      is_ours |= record->is_managed;
      bound += static_cast<int>(pod.bound());
      running += static_cast<int>(pod.phase == dialects::Phase::Running);
      succeeded += static_cast<int>(pod.phase == dialects::Phase::Succeeded);
      failed += static_cast<int>(pod.phase == dialects::Phase::Failed);
      if (!record->waiting()) continue;
      const bool is_in_gang = !record->entry->as_child;
      gang_waits |= is_in_gang;
      // The gang's reason says more than that of an extra pod, which only waits for the gang.
      if (!pod.condition->reason.empty() && (!wait || is_in_gang)) wait = &*pod.condition;
    }
  }

  int64_t all;
  int64_t bound = 0;
  int64_t running = 0;
  int64_t succeeded = 0;
  int64_t failed = 0;
  bool is_ours = false;
  bool gang_waits = false;
  const dialects::WaitCondition* wait = nullptr;  // of one waiting pod
};

const char* coscheduling_phase(const PodGroupCounts& pods, int64_t minimum) {
  if (pods.succeeded >= minimum) return "Finished";
  if (pods.failed > 0 && pods.failed + pods.running + pods.succeeded >= minimum) return "Failed";
  if (pods.running + pods.succeeded >= minimum) return "Running";
  return pods.all >= minimum ? "Scheduling" : "Pending";
}

// A group's API defines only some of the reasons that its pods may have.
std::string group_reason_for(const std::string& pod_reason, bool is_composite) {
  using enum status::PendingReason;
  const bool is_defined = pod_reason == status::names_of(WriteRefused).pod_condition ||
                          (is_composite && pod_reason == status::names_of(Invalid).pod_condition);
  return is_defined ? pod_reason : "Unschedulable";
}

void set_scheduled_condition(const dialects::PodGroup& group, const PodGroupCounts& pods, Time now,
                             dialects::Conditions& conditions) {
  const bool is_composite = group.type() == dialects::kCompositeType;
  // After v1alpha2 the condition is about the first start, and never becomes false again.
  const bool is_final = group.endpoint.version != "v1alpha2";
  const std::string type =
      group.endpoint.api->kind + (is_final ? "InitiallyScheduled" : "Scheduled");
  if (is_composite ? pods.bound > 0 && !pods.gang_waits
                   : pods.bound >= std::max(1, group.minimum)) {
    conditions.set({type, true, "Scheduled", "has nodes for its minimum", now});
    if (conditions.is_true(kDisruptionCondition))
      conditions.set({kDisruptionCondition, false, "Scheduled", "has nodes again", now});
  } else if (pods.wait && !(is_final && conditions.is_true(type))) {
    conditions.set(
        {type, false, group_reason_for(pods.wait->reason, is_composite), pods.wait->message, now});
  }
}

}  // namespace

void PodGroupStatusController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const WorkloadId id : changes.pod_groups) queue_.add(id, now + kGroupSyncDelay);
}

void PodGroupStatusController::on_decisions(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.evictions) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || eviction->cause == Eviction::Cause::PartialGangTimeout ||
        !cache_.workload(id)->owner->as<dialects::PodGroup>())
      continue;
    disruptions_[id] = status::describe(*eviction);
    queue_.add(id, now);
  }
}

std::optional<Write> PodGroupStatusController::next_write(Time now) {
  for (int syncs = 0; syncs < kMaxGroupSyncsPerCall; ++syncs) {
    const std::optional<WorkloadId> id = queue_.pop(now);
    if (!id) break;
    if (std::optional<Write> write = sync(*id, now)) return write;
    disruptions_.erase(*id);
  }
  return std::nullopt;
}

void PodGroupStatusController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const auto& written = std::get<dialects::SetGroupStatus>(write.action);
  if (outcome.kind != Outcome::Kind::Done) {
    queue_.add(write.workload, now + kGroupStatusRetryDelay);
  } else if (written.status.conditions.is_true(kDisruptionCondition)) {
    disruptions_.erase(write.workload);
  }
}

std::optional<Write> PodGroupStatusController::sync(WorkloadId id, Time now) {
  const cache::WorkloadEntry* entry = cache_.workload(id);
  const auto* group = entry ? entry->owner->as<dialects::PodGroup>() : nullptr;
  if (!group || !group->has_common_status()) return std::nullopt;
  const PodGroupCounts pods(cache_.pods_under(*entry->key));
  const auto disruption = disruptions_.find(id);
  if (!pods.is_ours && disruption == disruptions_.end()) return std::nullopt;

  dialects::GroupStatus status = group->status;
  if (group->type() == dialects::kCoschedulingType) {
    status = {status.conditions, coscheduling_phase(pods, std::max(1, group->minimum)),
              pods.running, pods.succeeded, pods.failed};
  } else if (disruption != disruptions_.end()) {
    status.conditions.set(
        {kDisruptionCondition, true, "PreemptionByScheduler", disruption->second, now});
  } else if (!engine_.eviction(id)) {
    set_scheduled_condition(*group, pods, now, status.conditions);
  }
  if (status == group->status) return std::nullopt;
  return Write{dialects::SetGroupStatus{group->metadata, group->endpoint, std::move(status)}, id};
}

}  // namespace muster::controllers
