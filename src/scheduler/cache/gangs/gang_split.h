#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "model/shape_pool.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/workload_entry.h"

// A split divides an owner's pods between its gang, which starts together, and child workloads,
// which the engine places separately.
namespace muster::cache {

// The result of a split.
struct GangSplit {
  struct Child {
    WorkloadKey key;
    PodRecords pods;
    ChildWorkload spec;
  };

  Workload gang = {};
  bool has_gang = true;              // if false, the owner consists only of its children
  std::vector<Child> children = {};  // all other pods stay in the owner's entry
  bool awaits_bind = false;          // split again after the next bind
  bool is_stable = false;            // the quorum is placed and healthy
  std::vector<GrowthRule> growth_rules = {};
  Time next_deadline = kNever;  // split again at this time

  // A gang without members that waits for this reason.
  static GangSplit blocked(Blocker cause) { return {.gang = {.blocker = std::move(cause)}}; }

  void add_single_pod(PodRecord& record, ChildWorkload child);
};

// What a split reads besides the entry that it splits.
struct SplitContext {
  const engine::Engine& engine;
  const Settings& settings;
  const NodeHealth& health;
  ShapePool& shapes;
  const std::map<WorkloadKey, WorkloadEntry>& entries;
  Time now;

  // Both are null if there is none.
  const WorkloadEntry* find(const WorkloadKey& key) const;
  const dialects::PodGroup* find_group(const WorkloadKey& key) const;
};

// The positions that a pod may take in its role or group.
struct PositionRange {
  std::string role = {};
  int first = 0;
  int count = 0;  // 0 means any position
};

// Sets `entry.gang_state->framework`, before a split. `sponsor` is the PodGroup that was made for
// the owner, if any, whose minimum then applies to the roles.
void choose_split_roles(WorkloadEntry& entry, const dialects::PodGroup* sponsor);

// Splits `pods` as the entry's owner prescribes, and updates what `entry.gang_state` remembers
// between splits. It gives the pods their ranks, but does not move them between entries.
GangSplit split_pods(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context);

// The split for an owner without a gang: each live pod is a child workload.
GangSplit split_into_pods(const PodRecords& pods);
WorkloadKey single_pod_key(const PodRecord& record);

// Lets a service's replica that replaces another, or is about to, keep the service's place in the
// queue. Returns how many replicas are gone and have no replacement yet.
int keep_places_of_replicas(WorkloadEntry& entry, GangSplit& split, const SplitContext& context);

// What the owner asks of one role or group.
struct RunDemand {
  int wanted = 0;        // pods
  bool resizes = false;  // the owner may ask for more, while the gang keeps its starting size
  bool has_begun = false;
  bool is_later = false;  // the pods are created only once other roles run
};

// How many pods the present run of a role or group needs, counting those that have succeeded.
// `pod_set` is its name in the Kueue Workload, or empty for all pod sets together.
int minimum_of_run(const WorkloadEntry& entry, RoleState::Run& run, const std::string& pod_set,
                   const RunDemand& demand, const PodRecords& pods);
// The minimum of the pod's role or group, if the owner may raise it and no Kueue Workload records
// it. The bind then stores it, for use after a restart.
std::optional<int> unrecorded_minimum(const WorkloadEntry& entry, const dialects::Pod& pod);

}  // namespace muster::cache
