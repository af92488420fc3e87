#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "model/shape_pool.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/workload_entry.h"

// Casting divides an owner's pods between the gang that starts together and its annexes.
namespace muster::cache {

struct GangSplit {
  struct Child {
    WorkloadKey key;
    PodRecords pods;
    ChildWorkload spec;
  };

  Workload gang = {};
  bool has_gang = true;
  std::vector<Child> children = {};  // all other pods stay with the owner
  bool awaits_bind = false;
  bool is_stable = false;
  std::vector<GrowthRule> growth_rules = {};
  Time next_deadline = kNever;

  void add_single_pod(PodRecord& record, ChildWorkload child);
};

// What casting reads besides the assembly, whose `casting` it brings up to date.
struct SplitContext {
  const engine::Engine& engine;
  const Settings& settings;
  const NodeHealth& health;
  ShapePool& shapes;
  const std::map<WorkloadKey, WorkloadEntry>& entries;
  Time now;

  // Null if there is none.
  const WorkloadEntry* find(const WorkloadKey& key) const;
};

GangSplit split_roles(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context);
GangSplit split_group(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context);
GangSplit split_job(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context);
// For an owner with no gang of its own.
GangSplit split_into_pods(const PodRecords& pods);
GangSplit split_into_replicas(const WorkloadEntry& entry, const PodRecords& pods);
// A service's replica that replaces another, or is about to, does not go to the back of the queue.
// Returns how many replicas have gone, and have no replacement yet.
int keep_places_of_replicas(WorkloadEntry& entry, GangSplit& split, const SplitContext& context);

// The positions that a pod may take in its role or group.
struct PositionRange {
  std::string role = {};
  int first = 0;
  int count = 0;  // none: any will do
};

// Each gives nothing for a pod whose place only a casting can tell.
std::optional<PositionRange> positions_in_role(const WorkloadEntry& entry,
                                               const dialects::Pod& pod);
std::optional<PositionRange> positions_in_group(const WorkloadEntry& entry,
                                                const dialects::Pod& pod);
std::optional<PositionRange> positions_in_job(const WorkloadEntry& entry, const dialects::Pod& pod);

// These serve the functions above.

WorkloadKey single_pod_key(const PodRecord& record);
// Those that have a rank first, then those that have a node, and then by name.
void sort_by_seniority(PodRecords& live);

struct RunDemand {
  int wanted = 0;        // pods, as the owner now asks
  bool resizes = false;  // the gang keeps the size that it started with
  bool has_begun = false;
  bool is_later = false;
};

// How many pods the run of a role or a group needs, with those that have succeeded. `pod_set` names
// it in the Workload; with none, it is all of that.
int minimum_of_run(const WorkloadEntry& entry, RoleState::Run& run, const std::string& pod_set,
                   const RunDemand& demand, const PodRecords& pods);
// That of the pod's role or group, if its owner may raise it and no Workload keeps it.
std::optional<int> unrecorded_minimum(const WorkloadEntry& entry, const dialects::Pod& pod);

}  // namespace muster::cache
