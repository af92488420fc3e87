#include "tools/sandbox/sandbox.h"

#include <fmt/format.h>

#include "clients/http/client.h"
#include "tools/install/crds.h"

namespace muster::sandbox {

std::shared_ptr<ControlPlane> start_control_plane(const std::string& feature_gates) {
  auto plane = std::make_shared<ControlPlane>(feature_gates);
  http::Client client(plane->server());
  install::install_crds(client);
  return plane;
}

Sandbox::Sandbox(const SandboxOptions& options)
    : muster_binary_(options.muster_binary),
      shares_gpus_(options.shares_gpus),
      control_plane_(options.control_plane ? options.control_plane : start_control_plane()),
      kubelets_(control_plane_->server()) {
  http::Client client(control_plane_->server());
  if (options.controllers) control_plane_->start_controllers();
  create_gpu_cluster(client, options.cluster, shares_gpus_);
}

SchedulerProcess& Sandbox::start_scheduler(const std::vector<std::string>& flags) {
  const std::string log = fmt::format("muster-{}.log", schedulers_.size() + 1);
  SchedulerProcess& scheduler = schedulers_.emplace_back(
      muster_binary_, control_plane_->kubeconfig(), flags, control_plane_->folder().path() / log);
  scheduler.wait_until_ready();
  return scheduler;
}

std::vector<std::string> Sandbox::webhook_flags() const {
  return {"--webhook=https://" + webhook_port_.address(),
          "--webhook-listen=" + webhook_port_.address()};
}

void Sandbox::require_running() {
  control_plane_->require_running();
  for (SchedulerProcess& scheduler : schedulers_) scheduler.process().require_running();
}

}  // namespace muster::sandbox
