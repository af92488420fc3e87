#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "dialects/autoscaling/markers.h"
#include "dialects/autoscaling/node_group.h"
#include "dialects/core/pod_group.h"
#include "dialects/core/pod_mutation.h"
#include "dialects/frameworks/framework_job.h"
#include "dialects/kueue/queue_objects.h"
#include "dialects/kueue/workload.h"
#include "dialects/multikueue/bid.h"
#include "dialects/muster/history.h"
#include "dialects/volcano/job.h"
#include "model/workload.h"

// What Muster asks of the world. Each names its `object` by uid, so that it never lands on another
// of the same name. Unless it says otherwise, it holds only for that version of the object.
namespace muster::controllers {

struct Bind {
  dialects::ObjectMeta object;
  std::string node;
  std::optional<int> rank = {};  // to be kept on the pod, where nothing else states it
  bool backfilled = false;
  DeviceAllocations cards = {};
  std::map<std::string, std::string> annotations = {};  // that tell a plugin of those
  std::optional<int> minimum = {};  // that its workload started with, where no Workload says so
};

// One step by which a ResourceClaim comes to hold devices for its pods, or gives them up.
struct EditResourceClaim {
  enum class Verb { Protect, Reserve, Free };

  dialects::ObjectMeta object;
  Verb verb = Verb::Protect;
  std::vector<std::string> finalizers = {};
  std::vector<dialects::ClaimConsumer> claim_consumers = {};
  // A new one, and the same as JSON.
  std::optional<dialects::ClaimAllocation> allocation = {};
  std::string json = {};
};

// Tells a pod's kubelet which claim has its extended resources.
struct SetExtendedClaim {
  dialects::ObjectMeta object;
  std::string claim = {};  // empty if none has
  std::vector<dialects::ExtendedResourceRequest> asks = {};
};

// Gives a PersistentVolume to a claim.
struct BindVolume {
  dialects::ObjectMeta object;
  dialects::ObjectMeta claim;
};

// Has a volume made for a PersistentVolumeClaim, within reach of the node.
struct SetSelectedNode {
  dialects::ObjectMeta object;
  std::string node;
};

// Gives a pod what its admission adds, and lifts Kueue's gates.
struct Ungate {
  dialects::ObjectMeta object;
  dialects::PodTemplate current;
  dialects::PodEdits edits;
  std::string node = {};  // when another scheduler is to bind it there
  bool backfilled = false;
};

// Sets a pod's PodScheduled to False.
struct SetWaiting {
  dialects::ObjectMeta object;
  dialects::WaitCondition condition;
  bool is_first = false;  // the pod had no such condition
};

// Moves a waiting pod to another version, so that no bind for this one can land any more.
SetWaiting fence(const dialects::Pod& pod, std::string_view cause);

// Marks a pod, at any version, as disrupted.
struct Evict {
  dialects::ObjectMeta object;
  std::string reason;
  std::string message;
  bool deletes = true;             // those of what can be suspended are left to its controller
  bool uses_eviction_api = false;  // through the eviction API, which a disruption budget may refuse
  bool removes_job_finalizer = false;  // before it is deleted
};

// Takes the Job controller's finalizer off a pod, at any version.
struct RemoveJobFinalizer {
  dialects::ObjectMeta object;
};

// Removes a pod, at any version, with no word from its kubelet.
struct ForceDelete {
  dialects::ObjectMeta object;
  std::string message;
  bool fails = true;  // first, since a Job's finalizer keeps a pod that has not ended
};

// At any version. With no time, the node is set aside no longer.
struct SetNodeAside {
  dialects::ObjectMeta object;
  std::optional<Time> until = {};
};

struct SetSuspended {
  dialects::ObjectMeta object;
  bool suspended = false;
  bool released = false;  // the mark by which Muster knows to resume it
  dialects::ApiEndpoint endpoint = {};
  // Roles that first get a gate, so that their pods can be handed over.
  std::vector<dialects::Role> gated = {};
};

// Gives a suspended Job's template the selector, tolerations and gates of `original`, and the
// edits.
struct EditJob {
  dialects::ObjectMeta object;
  bool has_start_time = false;
  dialects::PodTemplate current;
  dialects::PodTemplate original;
  dialects::PodEdits edits = {};
  bool gates = false;
  int parallelism = 0;
  std::optional<int> completions = {};
  bool resumes = false;
};

struct CreateWorkload {
  dialects::ObjectMeta object;
  dialects::KueueWorkload workload;
  size_t max_pod_sets = SIZE_MAX;  // the rest are stored as one
};

struct PatchWorkloadSpec {
  dialects::ObjectMeta object;
  dialects::KueueWorkload::EditableSpec editable_spec;
};

// How many of a pod set's pods are in each domain.
struct TopologyAssignment {
  std::vector<std::string> levels = {};
  std::vector<std::pair<std::vector<std::string>, int>> domains = {};
};

struct SetWorkloadStatus {
  dialects::ObjectMeta object;
  dialects::WorkloadStatus status;
  // These two hold more than Muster reads, and are written only when they change.
  bool sets_admission = false;
  bool sets_checks = false;
  std::map<std::string, TopologyAssignment> topology_assignments = {};  // by pod set
  bool sets_cluster = false;
  std::vector<std::string> conditions_made_true =
      {};  // the conditions that it makes true, for the metrics
};

struct DeleteWorkload {
  dialects::ObjectMeta object;
};

// At any version.
struct SetQueueStatus {
  enum class Kind { ClusterQueue, LocalQueue, Cohort, ElasticQuota };

  dialects::ObjectMeta object;
  Kind kind = Kind::ClusterQueue;
  dialects::QueueStatus status;
};

// Of one of Kueue's objects.
struct SetConditions {
  dialects::ObjectMeta object;
  dialects::Conditions conditions;
  std::string_view plural = "admissionchecks";
};

struct SetGroupStatus {
  dialects::ObjectMeta object;
  dialects::ApiEndpoint endpoint;
  dialects::GroupStatus status;
};

// Whether or not it exists, and at any version.
struct SaveHistory {
  dialects::ObjectMeta object;
  dialects::HistoryObject history;
};

// The status of a Volcano Job.
struct SetJobStatus {
  dialects::ObjectMeta object;
  std::shared_ptr<const dialects::volcano::VolcanoJob> job;
  dialects::volcano::VolcanoJobStatus status;
};

// Ends a pod that has no node.
struct FailPod {
  dialects::ObjectMeta object;
  std::string message;
};

// A controller's write to an object of any kind, at any version.
struct GenericWrite {
  enum class Verb {
    Create,
    Apply,  // whether or not it exists
    Claim,  // fails unless the object's first owner is `owner`, and replaces `field` if there is
            // one
    SetStatus,
    Delete,
  };

  dialects::ObjectMeta object;
  Verb verb = Verb::Create;
  std::string api_version;
  std::string plural;
  std::string json = {};   // the object, the field or the status
  std::string owner = {};  // by uid
  std::string field = {};
};

// At any version. `labels` are all that policies have on the node from now on.
struct LabelNode {
  dialects::ObjectMeta object;
  std::map<std::string, std::string> labels = {};
  std::vector<std::string> removed = {};
};

// Goes to a provider, and not to the API server.
struct ResizeNodeGroup {
  dialects::ObjectMeta object;
  size_t provider = 0;
  dialects::NodeGroupResize node_group_resize;
};

// Taints a node as leaving, or takes that back.
struct ToggleScaleDownTaint {
  dialects::ObjectMeta object;
  dialects::NodeMarkers current;
};

// Keeps another autoscaler from removing a node, or lets it again.
struct SetScaleDownDisabled {
  dialects::ObjectMeta object;
  bool disabled = true;
  dialects::NodeMarkers current = {};
};

// Makes a ProvisioningRequest and its PodTemplates, whether or not they exist.
struct CreateProvisioningRequest {
  struct PodSet {
    int count = 0;
    dialects::PodTemplate pods;
    dialects::PodEdits edits;
  };

  dialects::ObjectMeta object;
  dialects::OwnerReference owner;
  std::string owner_api_version;
  int attempt = 1;
  int failures = 0;
  std::string provisioning_class = {};
  Labels parameters = {};
  std::vector<PodSet> pod_sets = {};
};

// Makes a pod that an autoscaler buys a node for, and that nobody binds.
struct CreatePlaceholder {
  dialects::ObjectMeta object;
  dialects::PodTemplate pods;
  dialects::PodEdits edits = {};
  dialects::OwnerReference owner = {};
  std::string owner_api_version = {};
  bool is_controlled = false;  // by that owner
  std::string workload = {};
  // It shares no domain of these node labels with a placeholder of its workload's other groups.
  std::string group = {};
  std::set<std::string> apart_by = {};
};

// Asks what admission would make of such a pod. Its name is only a prefix.
struct DryRunPod {
  dialects::ObjectMeta object;
  dialects::DryRunRequest pod;
};

// Goes to a worker cluster. A copy is deleted pods first, so that all of it is gone when it is.
struct WorkerWrite {
  enum class Verb {
    RequestBid,  // for a bid, which changes nothing there
    Create,
    Delete,  // at any version
    DeleteUnchanged,
  };

  dialects::ObjectMeta object;
  Verb verb = Verb::RequestBid;
  dialects::ApiEndpoint endpoint;
  std::string cluster = {};
  std::string json = {};
};

// Gives a job on the manager the status of its copy, at any version.
struct MirrorStatus {
  dialects::ObjectMeta object;
  dialects::ApiEndpoint endpoint;
  std::string json;
  dialects::Phase phase = dialects::Phase::Pending;  // as that says it
  bool has_copy = false;
};

// A Kubernetes event.
struct CreateEvent {
  dialects::ObjectMeta object;
  std::string kind;
  std::string api_version;
  std::string workload;
  bool warning = false;
  std::string reason;
  std::string note;
};

using WriteVariant =
    std::variant<Bind, Ungate, SetWaiting, Evict, SetSuspended, EditJob, CreateWorkload,
                 PatchWorkloadSpec, SetWorkloadStatus, DeleteWorkload, SetQueueStatus, SaveHistory,
                 CreateEvent, SetGroupStatus, SetJobStatus, FailPod, GenericWrite,
                 EditResourceClaim, SetExtendedClaim, BindVolume, SetSelectedNode, LabelNode,
                 ResizeNodeGroup, ToggleScaleDownTaint, SetScaleDownDisabled,
                 CreateProvisioningRequest, SetConditions, WorkerWrite, MirrorStatus,
                 RemoveJobFinalizer, ForceDelete, SetNodeAside, DryRunPod, CreatePlaceholder>;

// Its special members are out of line for the same reason as those of dialects::Object.
struct AnyWrite : WriteVariant {
  using WriteVariant::WriteVariant;
  AnyWrite();
  AnyWrite(const AnyWrite& other);
  AnyWrite(AnyWrite&& other) noexcept;
  AnyWrite& operator=(const AnyWrite& other);
  AnyWrite& operator=(AnyWrite&& other) noexcept;
  ~AnyWrite();
};

const dialects::ObjectMeta& object_of(const AnyWrite& any_write);

struct Write {
  AnyWrite any_write;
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
  CopyOnWrite<dialects::Bid> bid = {};  // for a question to a worker, which is always done
  CopyOnWrite<dialects::PodTemplate> admitted = {};  // for a dry run of a pod
};

}  // namespace muster::controllers
