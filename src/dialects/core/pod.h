#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/autoscaling/markers.h"
#include "dialects/core/queue_annotations.h"
#include "dialects/devices/cards.h"
#include "dialects/devices/dra.h"
#include "dialects/devices/vgpu_handshake.h"
#include "dialects/kueue/annotations.h"
#include "dialects/muster/simulation_annotations.h"
#include "dialects/muster/timing_options.h"
#include "dialects/object_meta.h"
#include "formats/value.h"
#include "model/pod.h"

namespace muster::dialects {

inline constexpr std::string_view kCompletionIndex = "batch.kubernetes.io/job-completion-index";
// Written with the Binding of a group's pod, so that its rank survives a restart of Muster.
inline constexpr std::string_view kRankAnnotation = "muster.dev/rank";
inline constexpr std::string_view kMinimumAnnotation = "muster.dev/minimum";

// Written when a pod is handed to another scheduler, so that its capacity stays reserved.
inline constexpr std::string_view kNodeAnnotation = "muster.dev/node";

// The Job controller counts only the pods that have this finalizer.
inline constexpr std::string_view kJobTrackingFinalizer = "batch.kubernetes.io/job-tracking";
// The DisruptionTarget reasons with which Muster deletes a single pod for its owner to replace.
inline constexpr std::string_view kMovedReason = "MovedByScheduler";
inline constexpr std::string_view kNodeFailureReason = "NodeFailure";

struct ClaimUse {
  std::string name;
  bool ephemeral = false;  // the pod's own claim, named "<pod>-<name>"
  bool operator==(const ClaimUse&) const = default;
};

inline constexpr std::string_view kPodGroupType = "PodGroup.scheduling.k8s.io";
inline constexpr std::string_view kCompositeType = "CompositePodGroup.scheduling.k8s.io";
inline constexpr std::string_view kGroupListType = "Workload.scheduling.k8s.io";
inline constexpr std::string_view kCoschedulingType = "PodGroup.scheduling.x-k8s.io";
inline constexpr std::string_view kVolcanoGroupType = "PodGroup.scheduling.volcano.sh";
inline constexpr std::string_view kPodGangType = "PodGang.scheduler.grove.io";
// YuniKorn's gang has no object of its own. Its first pod describes it.
inline constexpr std::string_view kApplicationType = "PodGroup.yunikorn.apache.org";

// A pod's reference to the object that holds its group's policy.
struct GroupLink {
  std::string_view type;
  std::string name;
  // For Kubernetes 1.35: the pod group within the Workload, and its replica key.
  std::string entry = {};
  std::string copy = {};

  // Whether the group's type has GroupOptions. Operators create such a group for their own object.
  bool has_options() const { return type == kVolcanoGroupType; }
  bool operator==(const GroupLink&) const = default;
};

// The pods that a driver will create once it runs.
struct ExecutorPods {
  int count = 1;
  std::optional<Resources> requests = {};  // by default, the driver's

  bool operator==(const ExecutorPods&) const = default;
};

// The fields that are usually the same for all pods of one template.
struct PodCommon {
  PodSetTopology network = {};
  std::optional<GroupLink> link = {};
  CopyOnWrite<QueueAnnotations> queue_annotations = {};
  std::string scheduler = {};
  std::string priority_class = {};
  std::optional<int32_t> priority = {};
  std::string runtime_class = {};  // set only until its overhead is added
  std::vector<ClaimUse> claims = {};
  std::vector<ClaimEntry> device_claims = {};
  std::vector<ExtendedResourceRequest> extended_requests = {};
  CopyOnWrite<SharedGpuRequest> cards = {};
  IntelPlugin intel_plugin = IntelPlugin::None;
  std::vector<std::string> gates = {};  // excluding Kueue's
  bool has_admission_gate = false;      // one of Kueue's, which Muster removes
  bool always_restarts = false;
  bool preempts = true;
  bool preemptable = true;
  bool is_safe_to_force_delete = false;
  CopyOnWrite<SimulatedBehavior> simulated_behavior = {};
  Evictability evictability = Evictability::Free;
  std::optional<Duration> do_not_disrupt = {};
  std::optional<Duration> deadline = {};
  TimingOptions timing_options = {};
  Resources limits = {};
  Labels node_selector = {};  // also in the shape; an admission adds to it
  Duration grace_period = std::chrono::seconds(30);
  std::string error = {};  // why Muster cannot place such a pod
  bool operator==(const PodCommon&) const = default;
};

// A pod template, or the matching part of a pod. Replicas share the shape and the common part.
struct PodTemplate {
  Labels labels = {};
  ShapeRef shape = {};
  CopyOnWrite<PodCommon> common = {};
  std::string node = {};
  // The labels, annotations and spec as JSON, kept while a Workload may have to be created from
  // them.
  std::shared_ptr<const std::string> source = {};
  bool operator==(const PodTemplate&) const = default;
};

enum class Phase { Pending, Running, Succeeded, Failed };

// The PodScheduled condition, while it is False.
struct WaitCondition {
  std::string reason = {};
  std::string message = {};
  bool operator==(const WaitCondition&) const = default;
};

// Why a bound pod's containers do not run.
struct StartDelay {
  std::string reason = {};
  std::string message = {};
  Time since = kNever;

  // False for a reason that may pass by itself, such as ContainerCreating.
  bool is_error() const;
  bool operator==(const StartDelay&) const = default;
};

struct Pod {
  ObjectMeta metadata;
  PodTemplate spec = {};
  CopyOnWrite<OwnerReference> owner = {};
  CopyOnWrite<PodGroupMembership> membership = {};
  CopyOnWrite<QueueRequest> queue_request = {};
  CopyOnWrite<ExecutorPods> executors = {};
  std::string handed_node = {};
  std::optional<int> completion_index = {};
  std::optional<int> bound_rank = {};
  std::optional<int> bound_minimum = {};         // of its role or group, at bind time
  CopyOnWrite<std::string> extended_claim = {};  // the name in its status
  DeviceAllocations card_allocations = {};       // DRA devices are on the claims instead
  CopyOnWrite<UnallocatedVgpus> unallocated_vgpus = {};
  CopyOnWrite<std::string> nominated_node = {};
  CopyOnWrite<WaitCondition> condition = {};
  CopyOnWrite<StartDelay> start_delay = {};
  Time started = kNever;
  Time stopped = kNever;  // when it ended or was deleted, if earlier
  Phase phase = Phase::Pending;
  // These two are read only for ended pods and for the pods of a Volcano Job.
  int exit_code = 0;
  int restarts = 0;
  bool backfilled = false;
  bool ready = false;
  bool tracked = false;            // has the Job controller's finalizer
  bool told_to_stop = false;       // asked to terminate before it ended
  bool was_forced = false;         // ended with no grace period; only a finalizer keeps it
  bool disrupted = false;          // stopped through no fault of its own
  bool preempted = false;          // by a scheduler
  bool is_being_replaced = false;  // Muster is deleting this pod alone
  bool has_unhealthy_device = false;
  bool was_lost_in_reboot = false;
  bool rejected = false;  // the kubelet refused to admit it
  bool rejected_for_capacity = false;
  bool rejected_for_device = false;  // a device that the node offered was unavailable

  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  bool live() const { return !ended() && !metadata.deleting; }
  bool failed_by_disruption() const { return phase == Phase::Failed && disrupted; }
  bool cannot_start() const { return start_delay && start_delay->is_error(); }
  bool bound() const { return !spec.node.empty(); }
  bool is_node_local() const {
    return owner && (owner->kind == "DaemonSet.apps" || owner->kind == "Node");
  }
  // A pod of a serving group is replaced even when it has succeeded.
  bool completed() const { return phase == Phase::Succeeded && !membership->is_serving; }
  bool is_service() const {
    if (membership->is_serving) return true;
    return owner ? owner->kind.ends_with(".apps") || owner->kind == "ReplicationController"
                 : spec.common->always_restarts;
  }
  // The time until which the pod's do-not-disrupt annotation protects it.
  Time do_not_disrupt_until() const;
  // Records the reason of the DisruptionTarget condition.
  void set_disruption(std::string_view reason);
  // The pod's owner, except that a ReplicaSet is replaced by the Deployment that its name implies.
  std::optional<OwnerReference> controller() const;
  std::string claim_name(const ClaimUse& use) const {
    return use.ephemeral ? metadata.name + '-' + use.name : use.name;
  }
};

// Takes a pod or a template: anything with `metadata` and `spec`. Never throws.
PodTemplate decode_pod_template(const formats::Value& object, int usual_slice_size = 0);

// Throws InputError only when the pod has no name.
Pod decode_pod(const formats::Value& object);

}  // namespace muster::dialects
