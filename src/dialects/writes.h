#pragma once

#include <span>
#include <string_view>
#include <variant>

#include "dialects/autoscaling/writes.h"
#include "dialects/core/writes.h"
#include "dialects/devices/writes.h"
#include "dialects/frameworks/writes.h"
#include "dialects/kueue/writes.h"
#include "dialects/multikueue/writes.h"
#include "dialects/muster/writes.h"
#include "dialects/object_meta.h"
#include "dialects/telemetry/writes.h"
#include "dialects/volcano/writes.h"
#include "dialects/write_context.h"

// Every change that Muster makes to a cluster is one of these values. The service encodes a write
// as HTTP requests, and the simulator applies the same value directly.
//
// Each write is declared in the writes.h of its API, and has:
//  - `object`, the target as the controller last saw it. The write is conditional on that uid and
//    resourceVersion, unless its comment says otherwise.
//  - `kMetricLabel`, its `type` in muster_writes_total. Writes may share a label.
//  - an overload of `encode`.
namespace muster::dialects {

using WriteVariant = std::variant<
    // core
    Bind, Ungate, SetWaiting, Evict, RemoveJobFinalizer, DeletePod, ForceDelete, FailPod, DryRunPod,
    EditJob, SetGroupStatus, BindVolume, SetSelectedNode, CreateEvent,
    // frameworks
    SetSuspended,
    // kueue
    CreateWorkload, PatchWorkloadSpec, SetWorkloadStatus, DeleteWorkload, SetQueueStatus,
    SetConditions,
    // multikueue
    WorkerWrite, MirrorStatus,
    // devices
    CreateResourceClaim, EditResourceClaim, SetExtendedClaim,
    // telemetry
    LabelNode, SetPolicyStatus,
    // autoscaling
    ResizeNodeGroup, ToggleScaleDownTaint, SetScaleDownDisabled, CreateProvisioningRequest,
    DeleteProvisioningRequest, CreatePlaceholder,
    // muster
    SaveHistory, SaveBrake, SetNodeAside,
    // volcano
    volcano::SetJobStatus, volcano::CreateTaskPod, volcano::CreateJobResource,
    volcano::UpdateJobResource, volcano::CreateVolcanoJob, volcano::DeleteVolcanoJob,
    volcano::DeleteCommand, volcano::SetCronJobStatus, volcano::SetFlowStatus,
    volcano::SetVolcanoQueueStatus>;

// A write of any type. Copying, moving and destroying one are defined out of line, since each has a
// branch for every type, which every user would otherwise compile.
struct AnyWrite : WriteVariant {
  using WriteVariant::WriteVariant;
  AnyWrite();
  AnyWrite(const AnyWrite& other);
  AnyWrite(AnyWrite&& other) noexcept;
  AnyWrite& operator=(const AnyWrite& other);
  AnyWrite& operator=(AnyWrite&& other) noexcept;
  ~AnyWrite();
};

const ObjectMeta& object_of(const AnyWrite& write);

Requests requests_for(const AnyWrite& write, const WriteContext& context);

// The metric label of each type of write, by its index in the variant.
std::span<const std::string_view> write_metric_labels();

}  // namespace muster::dialects
