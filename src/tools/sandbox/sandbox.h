#pragma once

#include <filesystem>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/sandbox/control_plane.h"
#include "tools/sandbox/gpu_cluster.h"
#include "tools/sandbox/machines.h"
#include "tools/sandbox/scheduler_process.h"
#include "tools/sandbox/stand_in_kubelets.h"

namespace muster::sandbox {

// Starts a control plane without controllers, and returns once it serves Muster's CRDs.
std::shared_ptr<ControlPlane> start_control_plane(const std::string& feature_gates = {});

struct SandboxOptions {
  GpuCluster cluster = {};
  bool controllers = true;   // without them a Job makes no pods
  bool shares_gpus = false;  // its nodes have a stand-in for Volcano's vGPU plugin
  std::filesystem::path muster_binary = {};
  std::shared_ptr<ControlPlane> control_plane =
      {};  // from `start_control_plane`; by default its own
};

// A real control plane with Muster's CRDs, simulated GPU nodes and their kubelets. Its processes
// and files end with it. Throws MissingProgram, or std::runtime_error with a message for people.
class Sandbox {
 public:
  explicit Sandbox(const SandboxOptions& options);

  // Starts one more `muster run`, and returns once it is ready. It lives as long as the sandbox.
  SchedulerProcess& start_scheduler(const std::vector<std::string>& flags = {});

  void start_machine_controller() { machines_.emplace(control_plane_->server(), shares_gpus_); }

  // The flags for the one scheduler that is to serve the webhook.
  std::vector<std::string> webhook_flags() const;

  // The further flag with which that scheduler serves the views through the API server.
  std::string views_flag() const { return "--views-listen=" + views_port_.address(); }

  // Throws when any program has ended, with the end of its log.
  void require_running();

  ControlPlane& control_plane() { return *control_plane_; }
  const StandInKubelets& kubelets() const { return kubelets_; }
  std::list<SchedulerProcess>& schedulers() { return schedulers_; }

 private:
  std::filesystem::path muster_binary_;
  bool shares_gpus_;
  std::shared_ptr<ControlPlane> control_plane_;
  StandInKubelets kubelets_;
  std::optional<MachineController> machines_;
  Port webhook_port_;
  Port views_port_;
  std::list<SchedulerProcess> schedulers_;
};

}  // namespace muster::sandbox
