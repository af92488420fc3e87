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

#include "assembly/casting/rank_ranges.h"
#include "assembly/tenants/tenant.h"
#include "dialects/frameworks/framework.h"
#include "dialects/history.h"
#include "dialects/job.h"
#include "dialects/kueue_workload.h"
#include "dialects/pod.h"
#include "dialects/pod_group.h"
#include "dialects/volcano/job.h"
#include "model/workload.h"

namespace muster::assembly {

struct Assembly;
struct DeviceTies;
struct Inquiry;

// What users call a workload.
struct Identity {
  enum class Kind { Pod, Job, PodGroup, Workload, Other };

  std::string space;
  std::string name;
  Kind kind = Kind::Pod;
  std::string type = {};  // of a framework or a group's object, as an Owner names it

  static Identity of(const std::string& space, const std::string& name, std::string_view type);

  std::string key() const { return space + '/' + name; }
  auto operator<=>(const Identity&) const = default;
};

// The objects that were looked up to find out what something is a part of.
struct Lineage {
  std::vector<Identity> leads = {};
  bool lacks_owner = false;    // one that would make it a part of a gang
  bool expects_owner = false;  // and a watch is bound to bring it, if it exists

  bool operator==(const Lineage&) const = default;
};

// A pod of any scheduler, and what follows from the objects around it.
struct PodRecord {
  dialects::Pod pod;
  PodId id = PodId::None;
  ProfileRef profile = {};
  Boxed<Blocker> hindrance = {};  // what keeps this very pod from any node

  // Both are null for another scheduler's, unless it has an owner that Muster reads, or a queue.
  Assembly* home = nullptr;      // its topmost owner
  Assembly* assembly = nullptr;  // that, or an annex of it
  Lineage lineage = {};
  std::optional<int> rank = {};
  int first_rank = 0;        // of its role or its group, from which `rank` counts
  bool steered = false;      // it is Muster that gives it its node
  bool retired = false;      // it belongs to an earlier run of its group
  bool is_surplus = false;   // its gang's quorum does without it
  bool is_arriving = false;  // at a settled gang, which has yet to give it an increment
  bool has_lost_readiness = false;
  std::shared_ptr<const DeviceTies> ties = {};
  std::shared_ptr<const Inquiry> inquiry = {};
  // Of a mould, which has no id: whose it is, and how many pods will be made from it.
  WorkloadId moulded_for = WorkloadId::None;
  int moulded_pods = 0;

  PodId user() const { return id == PodId::None ? static_cast<PodId>(moulded_for) : id; }
  bool waiting() const { return steered && pod.live() && !pod.bound(); }
  bool running() const { return pod.live() && pod.bound(); }
  // With what its claims and its cards add.
  const PodShape& shape() const { return profile ? *profile->shape : *pod.spec.shape; }
};

using Records = std::vector<PodRecord*>;

// How far one run of a workload has come.
struct Course {
  std::string uid = {};
  Time created = {};
  std::optional<dialects::Fate> fate = {};
  bool has_started = false;  // after which it depends on nothing, even if it is evicted
  Time since = kNever;       // its last start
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
struct Annex {
  WorkloadId parent = WorkloadId::None;
  std::optional<Blocker> blocker = {};
  Boxed<IncrementPods> increment = {};
  std::string pod_set = {};  // in its parent; or the entry of a 1.35 Workload
  std::optional<int32_t> priority = {};
  std::optional<Time> created = {};  // for its place in the queue
  bool is_surge = false;
  dialects::Queueing queueing = {};
  dialects::TimeWishes time_wishes = {};
  Boxed<Tenant> tenant = {};

  bool operator==(const Annex&) const = default;
};

// How one more pod joins a pod set of a settled gang.
struct GrowthRule {
  std::string section;
  // What the pod must have in common with the others.
  Boxed<dialects::PodCommon> common;
  Boxed<dialects::Queueing> queueing;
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
struct Section {
  struct Run {
    std::optional<int> minimum = {};  // that it started with, less what was given up
    std::optional<int> limit = {};    // of its members, once a hold has lapsed
    Time vacant_since = kNever;
    dialects::IndexSet done = {};
    dialects::IndexSet failed = {};           // of those
    std::map<int, PodId> first_holders = {};  // of a later role's places
  };

  Run run = {};
  bool has_finished = false;               // of a role in a row of steps
  PodRecord mould = {};                    // what its pods will be
  std::vector<ProfileRef> vacancies = {};  // the same as `RoleVacancies` last had it, by group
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
struct Casting {
  std::string uid = {};
  std::shared_ptr<const dialects::Framework> framework = {};  // on the terms of its group
  Workload gang = {};
  std::map<std::string, Section> sections = {};
  RankRanges ranks = {};
  absl::btree_set<WorkloadId> annexes = {};
  GangTerms terms = {};
  std::vector<GrowthRule> growth = {};
  absl::flat_hash_set<int> avoided = {};  // ranks that the engine would have the quorum do without
  StartBackoff backoff = {};
  // Of the one Job or framework that makes all the pods of a group.
  std::optional<dialects::Phase> controller_phase = {};
  bool is_controlled_by_job = false;
  int most_replicas = 0;  // of a service, that have run at once
  bool has_gang = false;
  bool is_settled = false;
  bool was_whole = false;             // since it started
  bool has_outrun_admission = false;  // which was for an earlier step
  bool has_larger_revision = false;   // of a replica: than it was admitted with
  bool awaits_bind = false;           // which may let annexes go
};

// A Job's pods that succeeded and are gone. Its status may be slower to tell of them.
struct Collected {
  std::string job_uid = {};
  dialects::IndexSet indexes = {};
  int64_t pods = 0;
};

// A write for a workload that the API server keeps refusing, or that has no effect.
struct FailedWrite {
  enum class Kind {
    Record,  // to its Workload
    Resume,
    Start,  // to bind a pod, or lift its gate
    Suspend,
    Restore,  // a suspended Job's template
  };

  Kind kind = Kind::Record;
  std::string message = {};
  Duration pause = {};
  Time retry_at = {};  // work that could not start gets no quota before then

  bool is_of_eviction() const { return kind == Kind::Suspend || kind == Kind::Restore; }
};

// The objects that make up one workload, as far as they have arrived.
struct Assembly {
  const Identity* identity = nullptr;
  WorkloadId id = WorkloadId::None;
  std::unique_ptr<dialects::Job> job = {};
  // An annex that is a gang shares these with its parent.
  std::shared_ptr<const dialects::Framework> framework = {};
  std::shared_ptr<const dialects::PodGroup> group = {};
  std::string engines_uid = {};  // of the submission that the engine last heard of
  Lineage lineage = {};
  Time orphaned_at = kNever;
  bool had_submission = false;
  bool is_part = false;  // of another workload, which has its pods
  bool awaits_owner = false;
  bool is_left_suspended = false;  // a part whose owner has been resumed
  std::string owners_queue = {};   // for a gated helper, which names none

  std::map<PodId, PodRecord*> pods = {};
  std::map<PodId, PodRecord*> extras = {};  // whose home this is, but that are in annexes
  int waiting_pods = 0;
  bool ours = false;  // a Job is kept in any case, since a webhook may hand its pods to Muster
  std::unique_ptr<Casting> casting = {};
  std::unique_ptr<Annex> annex = {};

  // A group's deleted pods that no other has replaced: nothing else says what became of them.
  std::vector<PodRecord> departed = {};
  Boxed<Collected> collected = {};
  std::vector<std::string> shunned_nodes = {};
  ProfileRef vacancy = {};  // stands for a Job's missing pods
  bool changed = false;
  PodId stuck_pod = PodId::None;  // it cannot end, and its owner will not replace it until it has
  bool is_stuck = false;          // and the workload cannot do without that replacement

  std::string queue = {};      // its LocalQueue
  bool needs_queue = false;    // and it has none
  bool is_dispatched = false;  // it is for another cluster, and gets no pods here
  bool may_travel = false;     // and nothing here would start it
  bool is_draft = false;       // it is only asked about
  bool is_unrecorded = false;  // it is an increment that has its quota without a Workload
  Boxed<Tenant> tenant = {};
  Time could_start_at = kNever;  // a part of an application, whose timeout counts from then
  std::vector<dialects::WorkloadObject> workloads = {};
  const dialects::WorkloadObject* record = nullptr;  // among those; the others are left over
  std::unique_ptr<PodRecord> mould = {};             // what a queued Job's pods will be
  std::vector<std::string> injected_resources = {};  // that admission adds to its templates
  bool awaits_dry_run = false;                       // before an admission may be recorded
  Boxed<FailedWrite> failed_write = {};
  Course course = {};

  const dialects::Pod& first_pod() const { return pods.begin()->second->pod; }
  // Of a Job, or of work that has a pod.
  const PodShape& pod_shape() const;
  bool has_live_pods() const;
  bool has_failed(FailedWrite::Kind write) const {
    return failed_write && failed_write->kind == write;
  }
  void note_collected(const dialects::Pod& pod);
  void shun(const std::string& node);
  bool is_lone_annex() const { return annex && identity->kind == Identity::Kind::Pod; }
  bool is_increment() const { return annex && annex->increment; }
  bool adds_to_gang() const { return is_increment() && annex->increment->has_gang; }
  // Whether a Workload says what quota it has, if it has any.
  bool keeps_record() const { return !tenant && !is_unrecorded; }
  // Whether it lasts only as long as its pods do.
  bool is_group() const {
    return group || identity->kind == Identity::Kind::PodGroup || is_application();
  }
  // Whether pods are yet to be made here from its templates.
  bool has_templates_in_use() const;
  bool is_application() const { return identity->type == dialects::kApplicationType; }
  std::string kind_name() const;

  // Each is null when there is none.
  const dialects::Submission* submission() const;
  const dialects::Submission* suspendable() const;
  const dialects::volcano::Job* volcano_job() const {
    return framework ? framework->volcano_job.get() : nullptr;
  }
  const dialects::PodTemplate* sample() const;  // a pod, or else a template
  const dialects::Metadata* object() const;     // its submission's, or else its first pod's
  const dialects::Queueing* queueing() const;
  const Admission* recorded_admission() const;  // for its present step
  const std::string* user() const;
  // What its pods ask for and its user never wrote, so that its queue need not cover it.
  std::vector<std::string> waived_resources() const;

  // A bare group's are those of the first pod that has any.
  const dialects::TimeWishes& time_wishes() const;
};

}  // namespace muster::assembly
