#pragma once

#include <cstdint>
#include <set>

#include "engine/engine.h"
#include "model/settings.h"
#include "model/time.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Keeps the owners of applications. An application is a gang with no object of its own: one of its
// pods describes it, and it exists while it has live pods.
//
// An application that cannot start whole within its timeout either fails or stops being a gang. The
// timeout counts from when there is capacity for some part of it, which is when a scheduler that
// uses placeholder pods would bind the first of them.
class ApplicationTracker {
 public:
  ApplicationTracker(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries)
      : engine_(engine), settings_(settings), entries_(entries) {}

  // Creates, times out or removes the owner of an application's entry.
  void sync(WorkloadEntry& entry, Time now);
  // If the cluster has gained capacity, schedules another sync of the applications whose timeout
  // has not begun.
  void recheck_if_capacity_grew(Time now);

 private:
  void sync_timeout(WorkloadEntry& entry, const dialects::FrameworkJob& application, Time now);
  bool has_started(const WorkloadEntry& entry) const;
  bool could_start_in_part(const WorkloadEntry& entry,
                           const dialects::FrameworkJob& application) const;

  engine::Engine& engine_;
  const Settings& settings_;
  WorkloadEntryStore& entries_;
  std::set<WorkloadId> without_capacity_;  // applications whose timeout has not begun
  uint64_t capacity_revision_ = 0;         // the engine's, at the last recheck
};

}  // namespace muster::cache
