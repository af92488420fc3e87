#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include "dialects/core/job.h"
#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "dialects/frameworks/framework_job.h"
#include "dialects/kueue/workload.h"
#include "dialects/muster/history.h"
#include "dialects/queue_placement.h"
#include "dialects/volcano/job.h"
#include "model/workload.h"
#include "scheduler/cache/gangs/rank_ranges.h"

namespace muster::cache {

struct WorkloadEntry;
struct DeviceRefs;
struct ExtenderCall;

// What users call a workload.
struct WorkloadKey {
  enum class Kind { Pod, Job, PodGroup, Workload, Other };

  std::string ns;
  std::string name;
  Kind kind = Kind::Pod;
  std::string type = {};  // of a framework or a group's object, as an Owner names it

  static WorkloadKey of(const std::string& ns, const std::string& name, std::string_view type);

  std::string namespaced_name() const { return ns + '/' + name; }
  auto operator<=>(const WorkloadKey&) const = default;
};

// The objects that were looked up to find out what something is a part of.
struct OwnerChain {
  std::vector<WorkloadKey> looked_up = {};
  bool lacks_owner = false;    // one that would make it a part of a gang
  bool expects_owner = false;  // and a watch is bound to bring it, if it exists

  bool operator==(const OwnerChain&) const = default;
};

// A pod of any scheduler, and what follows from the objects around it.
struct PodRecord {
  dialects::Pod pod;
  PodId id = PodId::None;
  ProfileRef profile = {};
  CopyOnWrite<Blocker> blocker = {};  // what keeps this very pod from any node

  // Both are null for another scheduler's, unless it has an owner that Muster reads, or a queue.
  WorkloadEntry* root_owner = nullptr;  // its topmost owner
  WorkloadEntry* entry = nullptr;       // that, or an annex of it
  OwnerChain owner_chain = {};
  std::optional<int> rank = {};
  int first_rank = 0;           // of its role or its group, from which `rank` counts
  bool is_managed = false;      // it is Muster that gives it its node
  bool is_of_past_run = false;  // it belongs to an earlier run of its group
  bool is_surplus = false;      // its gang's quorum does without it
  bool is_arriving = false;     // at a settled gang, which has yet to give it an increment
  bool has_lost_readiness = false;
  std::shared_ptr<const DeviceRefs> device_refs = {};
  std::shared_ptr<const ExtenderCall> extender_call = {};
  // Of a mould, which has no id: whose it is, and how many pods will be made from it.
  WorkloadId template_of = WorkloadId::None;
  int template_count = 0;

  PodId user() const { return id == PodId::None ? static_cast<PodId>(template_of) : id; }
  bool waiting() const { return is_managed && pod.live() && !pod.bound(); }
  bool running() const { return pod.live() && pod.bound(); }
  // With what its claims and its cards add.
  const PodShape& shape() const { return profile ? *profile->shape : *pod.spec.shape; }
};

using PodRecords = std::vector<PodRecord*>;

// How far one run of a workload has come.
struct RunState {
  std::string uid = {};
  Time created = {};
  std::optional<dialects::RunOutcome> outcome = {};
  bool has_started = false;  // after which it depends on nothing, even if it is evicted
  Time last_start = kNever;  // its last start
};

// Pods above a gang's minimum that come and go together.
struct IncrementPods {
  Group root = {};       // within the wishes of the groups above them
  bool has_gang = true;  // otherwise they only share a domain with the others
  bool is_evictable = true;
  std::optional<int> rule = {};  // the gang's GrowthRule that covers them

  bool operator==(const IncrementPods&) const = default;
};

// Pods that their owner does not start with its gang, and that the engine places by themselves: an
// increment, one pod of a Deployment, or one replica of a LeaderWorkerSet.
struct ChildWorkload {
  WorkloadId parent = WorkloadId::None;
  std::optional<Blocker> blocker = {};
  CopyOnWrite<IncrementPods> increment = {};
  std::string pod_set = {};  // in its parent; or the entry of a 1.35 Workload
  std::optional<int32_t> priority = {};
  std::optional<Time> created = {};  // for its place in the queue
  bool is_surge = false;
  dialects::QueueRequest queue_request = {};
  dialects::TimingOptions timing_options = {};
  CopyOnWrite<dialects::QueuePlacement> queue_placement = {};

  bool operator==(const ChildWorkload&) const = default;
};

// How one more pod joins a pod set of a settled gang.
struct GrowthRule {
  std::string role;
  // What the pod must have in common with the others.
  CopyOnWrite<dialects::PodCommon> common;
  CopyOnWrite<dialects::QueueRequest> queue_request;
  ShapeRef shape;

  Group root;  // of an increment, without members
  int step = 1;
  absl::flat_hash_set<int> positions = {};  // that pods have
};

// What a gang's increments take from it.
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

// What is remembered of one role, or of a group's pods, from one casting to the next.
struct RoleState {
  struct Run {
    std::optional<int> minimum = {};  // that it started with, less what was given up
    std::optional<int> limit = {};    // of its members, once a hold has lapsed
    Time vacant_since = kNever;
    dialects::IndexSet done = {};
    dialects::IndexSet failed = {};           // of those
    std::map<int, PodId> first_holders = {};  // of a later role's places
  };

  Run run = {};
  bool has_finished = false;    // of a role in a row of steps
  PodRecord template_pod = {};  // what its pods will be
  std::vector<ProfileRef> placeholders =
      {};  // the same as `RolePlaceholders` last had it, by group
};

// The pause of an owner's replicas after one could not start. It outlasts that replica's pods, and
// ends when the owner is edited.
struct StartBackoff {
  int64_t generation = 0;
  Time began = {};
  Duration pause = {};
  std::string cause = {};
};

// How an owner's pods were last divided between its gang and its annexes.
struct GangState {
  std::string uid = {};
  std::shared_ptr<const dialects::FrameworkJob> framework = {};  // on the terms of its group
  Workload gang = {};
  std::map<std::string, RoleState> roles = {};
  RankRanges ranks = {};
  absl::btree_set<WorkloadId> children = {};
  GangTerms terms = {};
  std::vector<GrowthRule> growth_rules = {};
  absl::flat_hash_set<int> avoided_ranks =
      {};  // ranks that the engine would have the quorum do without
  StartBackoff backoff = {};
  // Of the one Job or framework that makes all the pods of a group.
  std::optional<dialects::Phase> controller_phase = {};
  bool is_controlled_by_job = false;
  int most_replicas = 0;  // of a service, that have run at once
  bool has_gang = false;
  bool is_stable = false;
  bool was_whole = false;             // since it started
  bool has_outrun_admission = false;  // which was for an earlier step
  bool has_larger_revision = false;   // of a replica: than it was admitted with
  bool awaits_bind = false;           // which may let annexes go
};

// A Job's pods that succeeded and are gone. Its status may be slower to tell of them.
struct CollectedPods {
  std::string job_uid = {};
  dialects::IndexSet indexes = {};
  int64_t pods = 0;
};

// A write for a workload that the API server keeps refusing, or that has no effect.
struct FailedWrite {
  enum class Kind {
    KueueWorkload,  // to its Workload
    Resume,
    Start,  // to bind a pod, or lift its gate
    Suspend,
    Restore,  // a suspended Job's template
  };

  Kind kind = Kind::KueueWorkload;
  std::string message = {};
  Duration pause = {};
  Time retry_at = {};  // work that could not start gets no quota before then

  bool is_of_eviction() const { return kind == Kind::Suspend || kind == Kind::Restore; }
};

// The objects that make up one workload, as far as they have arrived.
struct WorkloadEntry {
  const WorkloadKey* key = nullptr;
  WorkloadId id = WorkloadId::None;
  std::unique_ptr<dialects::Job> job = {};
  // An annex that is a gang shares these with its parent.
  std::shared_ptr<const dialects::FrameworkJob> framework = {};
  std::shared_ptr<const dialects::PodGroup> group = {};
  std::string owner_uid_in_engine = {};  // of the submission that the engine last heard of
  OwnerChain owner_chain = {};
  Time orphaned_at = kNever;
  bool had_owner = false;
  bool is_part = false;  // of another workload, which has its pods
  bool awaits_owner = false;
  bool is_left_suspended = false;  // a part whose owner has been resumed
  std::string owners_queue = {};   // for a gated helper, which names none

  std::map<PodId, PodRecord*> pods = {};
  std::map<PodId, PodRecord*> child_pods = {};  // whose home this is, but that are in annexes
  int waiting_pods = 0;
  bool is_ours = false;  // a Job is kept in any case, since a webhook may hand its pods to Muster
  std::unique_ptr<GangState> gang_state = {};
  std::unique_ptr<ChildWorkload> as_child = {};

  // A group's deleted pods that no other has replaced: nothing else says what became of them.
  std::vector<PodRecord> deleted_pods = {};
  CopyOnWrite<CollectedPods> collected = {};
  std::vector<std::string> avoided_nodes = {};
  ProfileRef placeholder = {};  // stands for a Job's missing pods
  bool is_dirty = false;
  PodId stuck_pod = PodId::None;  // it cannot end, and its owner will not replace it until it has
  bool is_stuck = false;          // and the workload cannot do without that replacement

  std::string queue = {};             // its LocalQueue
  bool needs_queue = false;           // and it has none
  bool is_dispatched = false;         // it is for another cluster, and gets no pods here
  bool is_dispatchable = false;       // and nothing here would start it
  bool is_draft = false;              // it is only asked about
  bool skips_kueue_workload = false;  // it is an increment that has its quota without a Workload
  CopyOnWrite<dialects::QueuePlacement> queue_placement = {};
  Time could_start_at = kNever;  // a part of an application, whose timeout counts from then
  std::vector<dialects::KueueWorkload> kueue_workloads = {};
  const dialects::KueueWorkload* kueue_workload = nullptr;  // among those; the others are left over
  std::unique_ptr<PodRecord> template_pod = {};             // what a queued Job's pods will be
  std::vector<std::string> injected_resources = {};         // that admission adds to its templates
  bool awaits_dry_run = false;                              // before an admission may be recorded
  CopyOnWrite<FailedWrite> failed_write = {};
  RunState run_state = {};

  const dialects::Pod& first_pod() const { return pods.begin()->second->pod; }
  // Of a Job, or of work that has a pod.
  const PodShape& pod_shape() const;
  bool has_live_pods() const;
  bool has_failed(FailedWrite::Kind write) const {
    return failed_write && failed_write->kind == write;
  }
  void record_collected(const dialects::Pod& pod);
  void avoid_node(const std::string& node);
  bool is_single_pod_child() const { return as_child && key->kind == WorkloadKey::Kind::Pod; }
  bool is_increment() const { return as_child && as_child->increment; }
  bool adds_to_gang() const { return is_increment() && as_child->increment->has_gang; }
  // Whether a Workload says what quota it has, if it has any.
  bool uses_kueue_workload() const { return !queue_placement && !skips_kueue_workload; }
  // Whether it lasts only as long as its pods do.
  bool is_group() const {
    return group || key->kind == WorkloadKey::Kind::PodGroup || is_application();
  }
  // Whether pods are yet to be made here from its templates.
  bool has_templates_in_use() const;
  bool is_application() const { return key->type == dialects::kApplicationType; }
  std::string kind_name() const;

  // Each is null when there is none.
  const dialects::OwnerObject* owner_object() const;
  const dialects::OwnerObject* suspendable() const;
  const dialects::volcano::VolcanoJob* volcano_job() const {
    return framework ? framework->volcano_job.get() : nullptr;
  }
  const dialects::PodTemplate* sample_pod() const;  // a pod, or else a template
  const dialects::ObjectMeta* metadata() const;     // its submission's, or else its first pod's
  const dialects::QueueRequest* queue_request() const;
  const Admission* recorded_admission() const;  // for its present step
  const std::string* user() const;
  // What its pods ask for and its user never wrote, so that its queue need not cover it.
  std::vector<std::string> waived_resources() const;

  // A bare group's are those of the first pod that has any.
  const dialects::TimingOptions& timing_options() const;
};

}  // namespace muster::cache
