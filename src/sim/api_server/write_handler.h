#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/writes.h"
#include "formats/value.h"
#include "model/time.h"

namespace muster::sim {

class FakeApiServer;

// The answer to a write that changes nothing in a simulation. Such a write counts as done.
struct IgnoredWrite {
  std::string_view why;
};

// What the simulated API server does with each of Muster's writes. There is one overload of
// `handle` for each type and no catch-all, so a write without one does not compile.
//
// tests/e2e/simulator_conformance_test.cpp compares each applied write with a real API server.
class WriteHandler {
 public:
  explicit WriteHandler(FakeApiServer& server) : server_(server) {}

  // Returns false if the write is outdated: its object has changed or is gone, or exists already.
  bool dispatch(const dialects::AnyWrite& write);

  // The writes that are applied. Each returns what `dispatch` does.
  bool handle(const dialects::Bind& bind);
  bool handle(const dialects::Ungate& ungate);
  bool handle(const dialects::SetWaiting& waiting);
  bool handle(const dialects::Evict& evict);
  bool handle(const dialects::RemoveJobFinalizer& removal);
  bool handle(const dialects::DeletePod& deletion);
  bool handle(const dialects::ForceDelete& force);
  bool handle(const dialects::FailPod& failure);
  bool handle(const dialects::EditJob& edit);
  bool handle(const dialects::SetGroupStatus& change);
  bool handle(const dialects::BindVolume& bind);
  bool handle(const dialects::SetSelectedNode& select);
  bool handle(const dialects::SetSuspended& change);
  bool handle(const dialects::CreateWorkload& create);
  bool handle(const dialects::PatchWorkloadSpec& change);
  bool handle(const dialects::SetWorkloadStatus& change);
  bool handle(const dialects::DeleteWorkload& deletion);
  bool handle(const dialects::MirrorStatus& change);
  bool handle(const dialects::CreateResourceClaim& create);
  bool handle(const dialects::EditResourceClaim& edit);
  bool handle(const dialects::SetExtendedClaim& change);
  bool handle(const dialects::LabelNode& change);
  bool handle(const dialects::SetPolicyStatus& change);
  bool handle(const dialects::ToggleScaleDownTaint& toggle);
  bool handle(const dialects::SaveHistory& save);
  bool handle(const dialects::SetNodeAside& mark);
  bool handle(const dialects::volcano::SetJobStatus& change);
  bool handle(const dialects::volcano::CreateTaskPod& create);
  bool handle(const dialects::volcano::CreateVolcanoJob& create);
  bool handle(const dialects::volcano::DeleteVolcanoJob& deletion);
  bool handle(const dialects::volcano::DeleteCommand& deletion);

  // The writes that are ignored.
  static IgnoredWrite handle(const dialects::DryRunPod& /*write*/) {
    return {"no webhook of a third party is simulated, so there is nothing to find out"};
  }
  static IgnoredWrite handle(const dialects::CreateEvent& /*write*/) {
    return {"events are for people, who get the simulation's report"};
  }
  static IgnoredWrite handle(const dialects::SetQueueStatus& /*write*/) {
    return {"the report takes the use of a queue from the engine"};
  }
  static IgnoredWrite handle(const dialects::SetConditions& /*write*/) {
    return {"a simulated admission check is always active, and other conditions are for people"};
  }
  static IgnoredWrite handle(const dialects::WorkerWrite& /*write*/) {
    return {"it goes to a FakeWorkerConnection, and not to this cluster"};
  }
  static IgnoredWrite handle(const dialects::ResizeNodeGroup& /*write*/) {
    return {"it goes to the FakeCloudProvider, and not to the API server"};
  }
  static IgnoredWrite handle(const dialects::SetScaleDownDisabled& /*write*/) {
    return {"no other autoscaler runs that the annotations would hold back"};
  }
  static IgnoredWrite handle(const dialects::CreateProvisioningRequest& /*write*/) {
    return {"no other autoscaler runs that would answer the request"};
  }
  static IgnoredWrite handle(const dialects::DeleteProvisioningRequest& /*write*/) {
    return {"no other autoscaler runs that would act on the deletion"};
  }
  static IgnoredWrite handle(const dialects::CreatePlaceholder& /*write*/) {
    return {"no other autoscaler runs that would add a node for the pod"};
  }
  static IgnoredWrite handle(const dialects::SaveBrake& /*write*/) {
    return {"a simulated scheduler never restarts, so its engine keeps the brake's state"};
  }
  static IgnoredWrite handle(const dialects::volcano::CreateJobResource& /*write*/) {
    return {"simulated pods start without their Job's PodGroup, Service, Secret or volumes"};
  }
  static IgnoredWrite handle(const dialects::volcano::UpdateJobResource& /*write*/) {
    return {"the object that it updates is never created"};
  }
  static IgnoredWrite handle(const dialects::volcano::SetCronJobStatus& /*write*/) {
    return {"the controller remembers the status, and never restarts"};
  }
  static IgnoredWrite handle(const dialects::volcano::SetFlowStatus& /*write*/) {
    return {"the controller remembers which steps have ended, and never restarts"};
  }
  static IgnoredWrite handle(const dialects::volcano::SetVolcanoQueueStatus& /*write*/) {
    return {"the report takes the use of a queue from the engine"};
  }

 private:
  void create_from(const std::string& manifest, std::optional<Duration> owner_run_time);

  FakeApiServer& server_;
  formats::JsonParser parser_;
};

}  // namespace muster::sim
