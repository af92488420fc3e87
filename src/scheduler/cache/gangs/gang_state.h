#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include "dialects/core/index_set.h"
#include "dialects/frameworks/framework_job.h"
#include "model/workload.h"
#include "scheduler/cache/gangs/rank_ranges.h"
#include "scheduler/cache/pod_record.h"

namespace muster::cache {

// How one more pod joins a pod set of a stable gang without another split.
struct GrowthRule {
  std::string role;
  // What the pod must have in common with the pod set's other pods.
  CopyOnWrite<dialects::PodCommon> common;
  CopyOnWrite<dialects::QueueRequest> queue_request;
  ShapeRef shape;

  Group root;  // the tree of an increment, without members
  int step = 1;
  absl::flat_hash_set<int> positions = {};  // those that are taken
};

// What a gang's increments inherit from the gang.
struct GangTerms {
  int32_t priority = 0;
  int32_t pod_priority = 0;
  Time created = {};
  bool preempts = true;
  bool evictable = true;
  bool is_service = false;
  Duration protection = {};
  Checkpoints checkpoints = {};
  bool has_quorum = true;  // false once the pods of the minimum have succeeded
  std::map<std::string, std::vector<std::string>> flavors = {};  // by pod set

  bool operator==(const GangTerms&) const = default;
};

// What is remembered of one role from one split to the next. A batch Job and a group have one such
// state, under the empty name.
struct RoleState {
  // The part that is forgotten when the gang starts again.
  struct Run {
    std::optional<int> minimum = {};  // at the start, unless it has been lowered since
    std::optional<int> limit = {};    // on the number of members, once a hold has lapsed
    Time vacant_since = kNever;
    dialects::IndexSet done = {};             // positions whose pods will not be replaced
    dialects::IndexSet failed = {};           // the part of `done` that did not succeed
    std::map<int, PodId> first_holders = {};  // by position, in a role that starts later
  };

  Run run = {};
  bool has_finished = false;  // only for roles that run one after another
  PodRecord template_pod = {};
  // The profiles that RolePlaceholders last gave out, by exclusive group.
  std::vector<ProfileRef> placeholders = {};
};

// Delays an owner's replicas after one could not start. The delay outlasts that replica's pods, and
// ends when the owner is edited.
struct StartBackoff {
  int64_t generation = 0;
  Time began = {};
  Duration pause = {};
  std::string cause = {};
};

// How an owner's pods were last split between its gang and its child workloads.
struct GangState {
  std::string uid = {};  // of the owner
  // The roles that were split, with the minimum of the owner's PodGroup applied. Null unless the
  // owner is a framework job.
  std::shared_ptr<const dialects::FrameworkJob> framework = {};
  Workload gang = {};
  std::map<std::string, RoleState> roles = {};
  RankRanges ranks = {};
  absl::btree_set<WorkloadId> children = {};
  GangTerms terms = {};
  std::vector<GrowthRule> growth_rules = {};
  absl::flat_hash_set<int> avoided_ranks = {};  // the engine wants a quorum without these
  StartBackoff backoff = {};
  // The phase of the Job or framework job that creates all of a group's pods, if there is one.
  std::optional<dialects::Phase> controller_phase = {};
  bool is_controlled_by_job = false;
  int most_replicas = 0;  // the most replicas of a service that have run at once
  bool has_gang = false;
  bool is_stable = false;             // the quorum is placed and healthy
  bool was_whole = false;             // the quorum has been fully placed since the gang started
  bool has_outrun_admission = false;  // the recorded admission was for an earlier step
  bool has_larger_revision = false;   // a replica's pods exceed those that it was admitted with
  bool awaits_bind = false;           // the next bind may unblock child workloads
};

}  // namespace muster::cache
