#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "dialects/core/pod_mutation.h"
#include "dialects/kueue/workload.h"
#include "dialects/object_meta.h"
#include "dialects/owner_object.h"
#include "dialects/write_context.h"

// Writes to Kubernetes' own kinds. dialects/writes.h has the rules that all writes follow.
namespace muster::dialects {

// Binds a pod to a node. What a restart needs to know goes on the Binding's annotations, so that it
// is stored atomically with the bind.
struct Bind {
  static constexpr std::string_view kMetricLabel = "bind";

  ObjectMeta object;
  std::string node;
  std::optional<int> rank = {};  // set only if nothing else states the pod's rank
  bool backfilled = false;
  DeviceAllocations cards = {};
  std::map<std::string, std::string> annotations = {};  // tell the device plugin of `cards`
  std::optional<int> minimum = {};  // the gang's at its start, if no Workload states it
};

// Adds an admission's selector, tolerations and metadata to a pod, and removes its scheduling
// gates.
struct Ungate {
  static constexpr std::string_view kMetricLabel = "ungate";

  ObjectMeta object;
  PodTemplate current;
  PodEdits edits;
  std::string node = {};  // set if another scheduler is to bind the pod there
  bool backfilled = false;
};

// Sets a pod's condition PodScheduled to False.
struct SetWaiting {
  static constexpr std::string_view kMetricLabel = "condition";

  ObjectMeta object;
  WaitCondition condition;
  bool is_first = false;  // the pod has no such condition yet, so the transition time is set
};

// Gives a pod the condition DisruptionTarget and deletes it, at any version.
struct Evict {
  static constexpr std::string_view kMetricLabel = "evict";

  ObjectMeta object;
  std::string reason;
  std::string message;
  bool deletes =
      true;  // false if the owner is suspended instead, and its controller deletes the pod
  // The eviction API respects disruption budgets. A gang does not use it, since a budget could keep
  // half of the gang, which does no work.
  bool uses_eviction_api = false;
  bool removes_job_finalizer = false;  // before the deletion
};

// Removes the Job controller's finalizer from a pod, at any version, so that the Job does not count
// the pod's end.
struct RemoveJobFinalizer {
  static constexpr std::string_view kMetricLabel = "untrack";

  ObjectMeta object;
};

// Deletes a pod with its usual grace period, at any version.
struct DeletePod {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
};

// Deletes a pod without waiting for its kubelet, at any version.
struct ForceDelete {
  static constexpr std::string_view kMetricLabel = "force_delete";

  ObjectMeta object;
  std::string message;
  // Sets the phase to Failed first, since a Job's finalizer keeps a pod that has not ended.
  bool fails = true;
};

// Sets the phase of an unbound pod to Failed.
struct FailPod {
  static constexpr std::string_view kMetricLabel = "fail_pod";

  ObjectMeta object;
  std::string message;
};

// Asks what admission plugins and webhooks would make of a pod. The object's name is only a prefix.
struct DryRunPod {
  static constexpr std::string_view kMetricLabel = "dry_run_pod";

  ObjectMeta object;
  DryRunRequest pod;
};

// Gives a suspended Job's template the selector, tolerations and gates of `original`, plus `edits`.
// This both applies an admission and undoes one.
struct EditJob {
  static constexpr std::string_view kMetricLabel = "edit_job";

  ObjectMeta object;
  bool has_start_time = false;  // it is cleared first, since the template is immutable until then
  PodTemplate current;
  PodTemplate original;
  PodEdits edits = {};
  bool gates = false;  // adds Kueue's topology gate
  int parallelism = 0;
  std::optional<int> completions = {};
  bool resumes = false;
};

// Sets the status of a PodGroup: Kubernetes', the coscheduling plugin's or Volcano's.
struct SetGroupStatus {
  static constexpr std::string_view kMetricLabel = "group_status";

  ObjectMeta object;
  ApiEndpoint endpoint;
  GroupStatus status;
};

// Points a PersistentVolume's claimRef at a claim. The volume controller completes the binding.
struct BindVolume {
  static constexpr std::string_view kMetricLabel = "give_volume";

  ObjectMeta object;
  ObjectMeta claim;
};

// Annotates a PersistentVolumeClaim, so that its provisioner makes a volume that the node can
// reach.
struct SetSelectedNode {
  static constexpr std::string_view kMetricLabel = "select_node";

  ObjectMeta object;
  std::string node;
};

// Creates a Kubernetes event about `object`.
struct CreateEvent {
  static constexpr std::string_view kMetricLabel = "event";

  ObjectMeta object;
  std::string kind;
  std::string api_version;
  std::string workload;  // its name starts the note
  bool warning = false;
  std::string reason;
  std::string note;
};

Requests encode(const Bind& bind, const WriteContext& context);
Requests encode(const Ungate& ungate, const WriteContext& context);
Requests encode(const SetWaiting& waiting, const WriteContext& context);
Requests encode(const Evict& evict, const WriteContext& context);
Requests encode(const RemoveJobFinalizer& removal, const WriteContext& context);
Requests encode(const DeletePod& deletion, const WriteContext& context);
Requests encode(const ForceDelete& force, const WriteContext& context);
Requests encode(const FailPod& failure, const WriteContext& context);
Requests encode(const DryRunPod& dry_run, const WriteContext& context);
Requests encode(const EditJob& edit, const WriteContext& context);
Requests encode(const SetGroupStatus& change, const WriteContext& context);
Requests encode(const BindVolume& bind, const WriteContext& context);
Requests encode(const SetSelectedNode& select, const WriteContext& context);
Requests encode(const CreateEvent& event, const WriteContext& context);

}  // namespace muster::dialects
