#pragma once

#include <utility>

#include "dialects/queue_sources.h"
#include "model/settings.h"
#include "scheduler/cache/owned_pod_groups.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Places the workloads that have no LocalQueue in the queue trees of other schedulers' APIs. It
// describes each workload to the QueueSources, and stores their answer in the workload's entry.
class QueuePlacer {
 public:
  QueuePlacer(const Settings& settings, WorkloadEntryStore& entries,
              const OwnedPodGroups& owned_groups)
      : settings_(settings), entries_(entries), owned_groups_(owned_groups), sources_(settings) {}

  // Takes any object, and ignores those that no source reads. Namespaces are read.
  void set(const dialects::Object& object, bool exists) {
    has_changed_ |= sources_.set(object, exists);
  }
  // Whether a source has changed since the last call. The forest must then be built again.
  bool take_changed() { return std::exchange(has_changed_, false); }
  // Marks every entry whose placement may depend on a source.
  void mark_placed_dirty();

  // Sets the entry's `queue_placement`, or clears it if no source takes the workload.
  void place(WorkloadEntry& entry);

  dialects::QueueSources& sources() { return sources_; }
  const dialects::QueueSources& sources() const { return sources_; }

 private:
  const dialects::GroupOptions* group_options_of(const WorkloadEntry& entry) const;

  const Settings& settings_;
  WorkloadEntryStore& entries_;
  const OwnedPodGroups& owned_groups_;
  dialects::QueueSources sources_;
  bool has_changed_ = false;
};

}  // namespace muster::cache
