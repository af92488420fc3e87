#pragma once

#include <optional>

#include "dialects/kueue/queues.h"
#include "engine/engine.h"
#include "scheduler/cache/history_tracker.h"
#include "scheduler/cache/node_cache.h"
#include "scheduler/cache/owned_pod_groups.h"
#include "scheduler/cache/resource_quota_cache.h"
#include "scheduler/cache/template_pod_builder.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Turns each dirty WorkloadEntry into the one kind of Workload that the engine knows: the entry's
// pods, plus what its PodGroup, its queue, its dependencies and the API server's answers add.
class WorkloadBuilder {
 public:
  WorkloadBuilder(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries,
                  const OwnedPodGroups& owned_groups, NodeCache& nodes,
                  const dialects::KueueQueues& queues, const ResourceQuotaCache& resource_quotas,
                  TemplatePodBuilder& templates, const HistoryTracker& history);

  // Hands the engine the workloads of all dirty entries, and erases the entries that have no
  // objects left.
  void rebuild_dirty(Time now);
  // Nothing if the entry is another scheduler's, has finished, or has nothing to place.
  std::optional<Workload> build(WorkloadEntry& entry, Time now);

 private:
  void sync_to_engine(WorkloadEntry& entry, Time now);
  Workload build_members(WorkloadEntry& entry) const;
  void apply_pod_group(const WorkloadEntry& entry, Workload& workload) const;
  const dialects::PodGroup* apply_named_group(const WorkloadEntry& entry, Workload& workload) const;
  void await_missing_owner(WorkloadEntry& entry, Workload& workload, Time now);
  void share_terms_with_increments(WorkloadEntry& gang, const Workload& workload);
  // Both return whether the engine must give up the admission that it has planned.
  bool await_dry_run(WorkloadEntry& entry, Workload& workload) const;
  bool await_write_retry(const WorkloadEntry& entry, Workload& workload, Time now);

  engine::Engine& engine_;
  const Settings& settings_;
  WorkloadEntryStore& entries_;
  const OwnedPodGroups& owned_groups_;
  NodeCache& nodes_;
  const dialects::KueueQueues& queues_;
  const ResourceQuotaCache& resource_quotas_;
  TemplatePodBuilder& templates_;
  const HistoryTracker& history_;
};

}  // namespace muster::cache
