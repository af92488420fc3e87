#pragma once

#include <utility>
#include <vector>

#include "engine/engine.h"
#include "scheduler/cache/gangs/gang_split.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/owned_pod_groups.h"
#include "scheduler/cache/queue_cache.h"
#include "scheduler/cache/template_pod_builder.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Keeps each owner's pods divided between its gang and its child workloads, which are the
// increments of an elastic gang and the replicas of a service. The code in gangs/ computes a
// GangSplit. This class applies it: it adds and drops the children's entries, and moves the pods
// between them.
class GangTracker {
 public:
  GangTracker(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries,
              const OwnedPodGroups& owned_groups, const NodeHealth& health, QueueCache& queues,
              TemplatePodBuilder& templates, ShapePool& shapes);

  // Gives each pod that has joined a stable gang an increment, without splitting the gang again.
  // Where that is not possible, marks the gang dirty.
  void add_arrivals(const PodRecords& arrivals, Time now);
  // Marks the parent of each dirty child that can be updated only by splitting the parent again.
  void mark_parents_dirty();
  // Splits the entry's pods again. Returns false for an entry that neither has nor needs a split.
  bool split(WorkloadEntry& entry, Time now);
  // The entries that have ceased to be children since the last call. They may need a split of their
  // own.
  std::vector<WorkloadId> take_released() { return std::exchange(released_, {}); }
  // Drops the entry's GangState and its children.
  void clear(WorkloadEntry& entry);

  // Has the gang's quorum chosen again at the next flush, without these ranks if possible.
  void reselect_quorum(WorkloadId id, const std::vector<int>& avoided);

 private:
  SplitContext context_at(Time now) const;
  void split_owner(WorkloadEntry& entry, const PodRecords& pods, Time now);
  void apply_split(WorkloadEntry& entry, const PodRecords& pods, GangSplit split, Time now);
  void back_off_replicas(WorkloadEntry& owner, GangSplit& split, Time now) const;
  void inherit_from_parent(const WorkloadEntry& parent, GangSplit::Child& child) const;
  WorkloadEntry& sync_child(const WorkloadEntry& parent, GangSplit::Child& child, Time now);
  void release_child(WorkloadId id, WorkloadId parent);
  void move_pod(PodRecord& record, WorkloadEntry& to);

  engine::Engine& engine_;
  const Settings& settings_;
  WorkloadEntryStore& entries_;
  const OwnedPodGroups& owned_groups_;
  const NodeHealth& health_;
  QueueCache& queues_;
  TemplatePodBuilder& templates_;
  ShapePool& shapes_;
  std::vector<WorkloadId> released_;
};

}  // namespace muster::cache
