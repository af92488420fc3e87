#include "scheduler/cache/application_tracker.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include <fmt/format.h>

namespace muster::cache {
namespace {

// The first check is put off, so that an application that starts at once needs no timeout.
constexpr Duration kFirstCheckDelay = std::chrono::seconds(1);
constexpr Duration kCapacityRecheckDelay = std::chrono::seconds(10);

// The first live pod that has task groups, or else the first live pod, or null.
const dialects::Pod* describing_pod(const WorkloadEntry& entry) {
  const dialects::Pod* first = nullptr;
  for (const auto* pods : {&entry.pods, &entry.child_pods}) {
    for (const auto& [id, record] : *pods) {
      if (!record->pod.live() || record->root_owner != &entry) continue;
      if (!record->pod.spec.common->queue_annotations->task_groups.empty()) return &record->pod;
      if (!first) first = &record->pod;
    }
  }
  return first;
}

dialects::FrameworkJob timed_out(dialects::FrameworkJob application, Duration timeout) {
  if (application.fails_on_timeout) {
    application.error =
        fmt::format("found no room for all its task groups within {}", format_duration(timeout));
  } else {
    application.gang = dialects::GangMode::None;
  }
  return application;
}

}  // namespace

void ApplicationTracker::sync(WorkloadEntry& entry, Time now) {
  without_capacity_.erase(entry.id);
  const dialects::Pod* pod = describing_pod(entry);
  if (!pod) {
    entry.owner = no_owner();
    entry.could_start_at = kNever;
    return;
  }
  const auto* known = entry.owner->as<dialects::FrameworkJob>();
  if (!known || (known->roles.empty() && known->error.empty()))
    entry.owner = make_owner(application_as_framework(*pod));
  const dialects::FrameworkJob& application = *entry.owner->as<dialects::FrameworkJob>();
  if (application.gang == dialects::GangMode::Whole && application.error.empty() &&
      is_ours(entry, settings_) && !has_started(entry))
    sync_timeout(entry, application, now);
}

void ApplicationTracker::recheck_if_capacity_grew(Time now) {
  const uint64_t revision = engine_.capacity_revision();
  if (std::exchange(capacity_revision_, revision) == revision) return;
  for (const WorkloadId id : without_capacity_)
    entries_.timers().set_no_later_than(id, now + kCapacityRecheckDelay);
}

void ApplicationTracker::sync_timeout(WorkloadEntry& entry,
                                      const dialects::FrameworkJob& application, Time now) {
  TimerQueue<WorkloadId>& timers = entries_.timers();
  const Time first_check = application.metadata.created + kFirstCheckDelay;
  if (now < first_check) return timers.set(entry.id, first_check);
  if (!entry.gang_state) return timers.set(entry.id, now + kFirstCheckDelay);
  if (!entry.queue_placement) return;
  const bool is_paused = engine_.brake().pauses().admissions;
  if (is_paused) entry.could_start_at = kNever;
  if (entry.could_start_at == kNever) {
    if (is_paused || !could_start_in_part(entry, application)) {
      without_capacity_.insert(entry.id);
      return;
    }
    entry.could_start_at = now - kFirstCheckDelay;
  }
  const Duration timeout = application.hold_timeout.value_or(settings_.hold_timeout);
  if (now < entry.could_start_at + timeout)
    return timers.set(entry.id, entry.could_start_at + timeout);
  entry.owner = make_owner(timed_out(application, timeout));
}

bool ApplicationTracker::has_started(const WorkloadEntry& entry) const {
  const auto has_node = [&](const auto& pod) {
    return pod.second->pod.bound() || engine_.is_placed(pod.first);
  };
  return std::ranges::any_of(entry.pods, has_node) || engine_.admission(entry.id);
}

bool ApplicationTracker::could_start_in_part(const WorkloadEntry& entry,
                                             const dialects::FrameworkJob& application) const {
  const dialects::QueuePlacement& placement = *entry.queue_placement;
  const auto fits = [&](const dialects::Role& role) {
    return engine_.has_capacity_for(*role.pods.shape, placement.queue);
  };
  return !placement.blocker && std::ranges::any_of(application.roles, fits);
}

}  // namespace muster::cache
