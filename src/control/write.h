#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "dialects/dispatch/bid.h"
#include "dialects/frameworks/framework.h"
#include "dialects/history.h"
#include "dialects/kueue_queues.h"
#include "dialects/kueue_workload.h"
#include "dialects/pod_group.h"
#include "dialects/pod_mutation.h"
#include "dialects/scaling/markers.h"
#include "dialects/scaling/node_group.h"
#include "dialects/volcano/job.h"
#include "model/workload.h"

// What Muster asks of the world. Each names its `object` by uid, so that it never lands on another
// of the same name. Unless it says otherwise, it holds only for that version of the object.
namespace muster::control {

struct Bind {
  dialects::Metadata object;
  std::string node;
  std::optional<int> rank = {};  // to be kept on the pod, where nothing else states it
  bool backfilled = false;
  Grants cards = {};
  std::map<std::string, std::string> annotations = {};  // that tell a plugin of those
  std::optional<int> minimum = {};  // that its workload started with, where no Workload says so
};

// One step by which a ResourceClaim comes to hold devices for its pods, or gives them up.
struct EditClaim {
  enum class Verb { Protect, Reserve, Free };

  dialects::Metadata object;
  Verb verb = Verb::Protect;
  std::vector<std::string> finalizers = {};
  std::vector<dialects::Reserver> reservers = {};
  // A new one, and the same as JSON.
  std::optional<dialects::Allocation> allocation = {};
  std::string json = {};
};

// Tells a pod's kubelet which claim has its extended resources.
struct NameClaim {
  dialects::Metadata object;
  std::string claim = {};  // empty if none has
  std::vector<dialects::ExtendedAsk> asks = {};
};

// Gives a PersistentVolume to a claim.
struct GiveVolume {
  dialects::Metadata object;
  dialects::Metadata claim;
};

// Has a volume made for a PersistentVolumeClaim, within reach of the node.
struct SelectNode {
  dialects::Metadata object;
  std::string node;
};

// Gives a pod what its admission adds, and lifts Kueue's gates.
struct Ungate {
  dialects::Metadata object;
  dialects::PodTemplate current;
  dialects::PodEdits edits;
  std::string node = {};  // when another scheduler is to bind it there
  bool backfilled = false;
};

// Sets a pod's PodScheduled to False.
struct SetWaiting {
  dialects::Metadata object;
  dialects::WaitCondition condition;
  bool begins = false;  // the pod had no such condition
};

// Moves a waiting pod to another version, so that no bind for this one can land any more.
SetWaiting fence(const dialects::Pod& pod, std::string_view cause);

// Marks a pod, at any version, as disrupted.
struct Evict {
  dialects::Metadata object;
  std::string reason;
  std::string message;
  bool deletes = true;    // those of what can be suspended are left to its controller
  bool asks = false;      // through the eviction API, which a disruption budget may refuse
  bool untracks = false;  // before it is deleted
};

// Takes the Job controller's finalizer off a pod, at any version.
struct Untrack {
  dialects::Metadata object;
};

// Removes a pod, at any version, with no word from its kubelet.
struct ForceDelete {
  dialects::Metadata object;
  std::string message;
  bool fails = true;  // first, since a Job's finalizer keeps a pod that has not ended
};

// At any version. With no time, the node is set aside no longer.
struct SetNodeAside {
  dialects::Metadata object;
  std::optional<Time> until = {};
};

struct SetSuspended {
  dialects::Metadata object;
  bool suspended = false;
  bool released = false;  // the mark by which Muster knows to resume it
  dialects::Endpoint endpoint = {};
  // Roles that first get a gate, so that their pods can be handed over.
  std::vector<dialects::Role> gated = {};
};

// Gives a suspended Job's template the selector, tolerations and gates of `pristine`, and the
// edits.
struct EditJob {
  dialects::Metadata object;
  bool has_start_time = false;
  dialects::PodTemplate current;
  dialects::PodTemplate pristine;
  dialects::PodEdits edits = {};
  bool gates = false;
  int parallelism = 0;
  std::optional<int> completions = {};
  bool resumes = false;
};

struct CreateWorkload {
  dialects::Metadata object;
  dialects::WorkloadObject workload;
  size_t most_pod_sets = SIZE_MAX;  // the rest are stored as one
};

struct SetTerms {
  dialects::Metadata object;
  dialects::WorkloadObject::Terms terms;
};

// How many of a pod set's pods are in each domain.
struct Spread {
  std::vector<std::string> levels = {};
  std::vector<std::pair<std::vector<std::string>, int>> domains = {};
};

struct SetWorkloadStatus {
  dialects::Metadata object;
  dialects::WorkloadStatus status;
  // These two hold more than Muster reads, and are written only when they change.
  bool sets_admission = false;
  bool sets_checks = false;
  std::map<std::string, Spread> spreads = {};  // by pod set
  bool sets_cluster = false;
  std::vector<std::string> attained = {};  // the conditions that it makes true, for the metrics
};

struct DeleteWorkload {
  dialects::Metadata object;
};

// At any version.
struct SetQueueStatus {
  enum class Kind { ClusterQueue, LocalQueue, Cohort, ElasticQuota };

  dialects::Metadata object;
  Kind kind = Kind::ClusterQueue;
  dialects::QueueStatus status;
};

// Of one of Kueue's objects.
struct SetConditions {
  dialects::Metadata object;
  dialects::Conditions conditions;
  std::string_view plural = "admissionchecks";
};

struct SetGroupStatus {
  dialects::Metadata object;
  dialects::Endpoint endpoint;
  dialects::GroupStatus status;
};

// Whether or not it exists, and at any version.
struct SaveHistory {
  dialects::Metadata object;
  dialects::History history;
};

// The status of a Volcano Job.
struct SetJobStatus {
  dialects::Metadata object;
  std::shared_ptr<const dialects::volcano::Job> job;
  dialects::volcano::JobStatus status;
};

// Ends a pod that has no node.
struct FailPod {
  dialects::Metadata object;
  std::string message;
};

// A controller's write to an object of any kind, at any version.
struct Manage {
  enum class Verb {
    Create,
    Apply,  // whether or not it exists
    Claim,  // fails unless the object's first owner is `owner`, and replaces `field` if there is
            // one
    SetStatus,
    Delete,
  };

  dialects::Metadata object;
  Verb verb = Verb::Create;
  std::string api_version;
  std::string plural;
  std::string json = {};   // the object, the field or the status
  std::string owner = {};  // by uid
  std::string field = {};
};

// At any version. `labels` are all that policies have on the node from now on.
struct LabelNode {
  dialects::Metadata object;
  std::map<std::string, std::string> labels = {};
  std::vector<std::string> removed = {};
};

// Goes to a provider, and not to the API server.
struct Resize {
  dialects::Metadata object;
  size_t provider = 0;
  dialects::Resizing resizing;
};

// Taints a node as leaving, or takes that back.
struct MarkNode {
  dialects::Metadata object;
  dialects::NodeMarkers current;
};

// Keeps another autoscaler from removing a node, or lets it again.
struct KeepNode {
  dialects::Metadata object;
  bool keeps = true;
  dialects::NodeMarkers current = {};
};

// Makes a ProvisioningRequest and its PodTemplates, whether or not they exist.
struct RequestNodes {
  struct PodSet {
    int count = 0;
    dialects::PodTemplate pods;
    dialects::PodEdits edits;
  };

  dialects::Metadata object;
  dialects::Owner owner;
  std::string owner_api_version;
  int attempt = 1;
  int failures = 0;
  std::string provisioning_class = {};
  Labels parameters = {};
  std::vector<PodSet> pod_sets = {};
};

// Makes a pod that an autoscaler buys a node for, and that nobody binds.
struct CreatePlaceholder {
  dialects::Metadata object;
  dialects::PodTemplate pods;
  dialects::PodEdits edits = {};
  dialects::Owner owner = {};
  std::string owner_api_version = {};
  bool is_controlled = false;  // by that owner
  std::string workload = {};
  // It shares no domain of these node labels with a placeholder of its workload's other groups.
  std::string group = {};
  std::set<std::string> apart_by = {};
};

// Asks what admission would make of such a pod. Its name is only a prefix.
struct DryRunPod {
  dialects::Metadata object;
  dialects::DryRun pod;
};

// Goes to a worker cluster. A copy is deleted pods first, so that all of it is gone when it is.
struct WriteAbroad {
  enum class Verb {
    Ask,  // for a bid, which changes nothing there
    Create,
    Delete,  // at any version
    DeleteUnchanged,
  };

  dialects::Metadata object;
  Verb verb = Verb::Ask;
  dialects::Endpoint endpoint;
  std::string cluster = {};
  std::string json = {};
};

// Gives a job on the manager the status of its copy, at any version.
struct MirrorStatus {
  dialects::Metadata object;
  dialects::Endpoint endpoint;
  std::string json;
  dialects::Phase phase = dialects::Phase::Pending;  // as that says it
  bool has_copy = false;
};

// A Kubernetes event.
struct Announce {
  dialects::Metadata object;
  std::string kind;
  std::string api_version;
  std::string workload;
  bool warning = false;
  std::string reason;
  std::string note;
};

using AnyAction =
    std::variant<Bind, Ungate, SetWaiting, Evict, SetSuspended, EditJob, CreateWorkload, SetTerms,
                 SetWorkloadStatus, DeleteWorkload, SetQueueStatus, SaveHistory, Announce,
                 SetGroupStatus, SetJobStatus, FailPod, Manage, EditClaim, NameClaim, GiveVolume,
                 SelectNode, LabelNode, Resize, MarkNode, KeepNode, RequestNodes, SetConditions,
                 WriteAbroad, MirrorStatus, Untrack, ForceDelete, SetNodeAside, DryRunPod,
                 CreatePlaceholder>;

// Its special members are out of line for the same reason as those of dialects::Object.
struct Action : AnyAction {
  using AnyAction::AnyAction;
  Action();
  Action(const Action& other);
  Action(Action&& other) noexcept;
  Action& operator=(const Action& other);
  Action& operator=(Action&& other) noexcept;
  ~Action();
};

const dialects::Metadata& object_of(const Action& action);

struct Write {
  Action action;
  // What it concerns, for the step that made it.
  WorkloadId workload = WorkloadId::None;
  PodId pod = PodId::None;
  uint64_t ticket = 0;
};

struct Outcome {
  enum class Kind {
    Done,
    Outdated,   // the object has changed or is gone; perhaps by this very write, sent twice
    Throttled,  // not done; try later
    Refused,    // not done
    Unknown,    // it may be done, now or later
  };

  Kind kind = Kind::Done;
  std::string message = {};
  Duration retry_after = {};
  Boxed<dialects::Bid> bid = {};               // for a question to a worker, which is always done
  Boxed<dialects::PodTemplate> admitted = {};  // for a dry run of a pod
};

}  // namespace muster::control
