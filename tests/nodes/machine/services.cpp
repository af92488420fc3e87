#include "nodes/machine/services.h"

#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

#include <unistd.h>

#include "clients/http/kubeconfig.h"
#include "nodes/machine/device_plugin.h"
#include "nodes/machine/dra_driver.h"
#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"
#include "nodes/machine/vgpu_plugin.h"
#include "tools/sandbox/process.h"

namespace muster::test {
namespace {

void join_network(const Machine& machine) {
  const std::string name = machine.name();
  check_call(sethostname(name.data(), name.size()), "set the host's name");
  output_of({"ip", "link", "set", "lo", "up"});
  output_of({"ip", "link", "set", "eth0", "up"});
  output_of({"ip", "address", "add", node_address(machine.index) + "/24", "dev", "eth0"});
  output_of({"ip", "route", "add", "default", "via", kGateway});
}

// containerd looks there for its shim, and the shim for runc.
void extend_path() {
  const char* path = std::getenv("PATH");
  const std::string longer = fmt::format("{}:{}:{}", debian_file("usr/bin").string(),
                                         debian_file("usr/sbin").string(), path ? path : "");
  setenv("PATH", longer.c_str(), 1);
}

void import_images(const Machine& machine) {
  for (const auto& archive : std::filesystem::directory_iterator(machine.folder / kImagesFolder)) {
    output_of({"ctr", "--namespace=k8s.io", "images", "import", archive.path()});
  }
}

void start_kubelet(std::optional<sandbox::Process>& kubelet, const Machine& machine) {
  kubelet.emplace(
      std::vector<std::string>{
          kubelet_program(), "--config=" + (machine.folder / kKubeletConfigFile).string(),
          "--kubeconfig=" + (machine.folder / kKubeconfigFile).string(),
          "--node-ip=" + node_address(machine.index), "--node-labels=" + machine.labels},
      machine.folder / "kubelet.log");
}

}  // namespace

void run_services(const Machine& machine) {
  join_network(machine);
  extend_path();
  sandbox::Process containerd(
      {debian_file("usr/bin/containerd"), "--config", machine.folder / kContainerdConfigFile},
      machine.folder / "containerd.log");
  containerd.wait_until([] { return std::filesystem::exists("/run/containerd/containerd.sock"); });
  import_images(machine);

  const http::ApiServer server =
      http::find_api_server({.kubeconfig = machine.folder / kKubeconfigFile});
  DevicePlugin whole_gpus(offer_whole_gpus(machine.folder / kUnhealthyFolder));
  DevicePlugin vgpus(offer_vgpus(machine.name(), server));
  DraDriver driver(machine.name(), server, machine.folder / kPreparedFolder);
  std::optional<sandbox::Process> kubelet;
  start_kubelet(kubelet, machine);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    if (std::filesystem::exists(machine.folder / kRestartFile)) {
      start_kubelet(kubelet, machine);
      std::filesystem::remove(machine.folder / kRestartFile);
    }
    containerd.require_running();
    kubelet->require_running();
    vgpus.keep_registered();
    whole_gpus.keep_registered();
    driver.keep_published();
  }
}

}  // namespace muster::test
