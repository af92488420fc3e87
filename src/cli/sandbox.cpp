#include "sandbox/sandbox.h"

#include <cstdio>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/stop_signals.h"

namespace muster::cli {

void start_sandbox(const SandboxOptions& options) {
  const StopSignals signals;
  fmt::print(stderr, "Starting etcd, kube-apiserver, kube-controller-manager and Muster...\n");
  sandbox::Sandbox sandbox({.cluster = options.cluster,
                            .muster_binary = std::filesystem::read_symlink("/proc/self/exe")});
  std::vector<std::string> flags = sandbox.webhook_flags();
  if (options.autoscales) {
    sandbox.start_machine_controller();
    net::Client client(sandbox.control_plane().server());
    sandbox::create_node_groups(client, options.cluster);
    flags.emplace_back("--autoscale");
  }
  flags.insert(flags.end(), options.scheduler_flags.begin(), options.scheduler_flags.end());
  const sandbox::Scheduler& scheduler = sandbox.start_scheduler(flags);

  const auto& [blocks, racks, nodes, gpus, cpus] = options.cluster;
  fmt::print(stderr,
             "{} simulated nodes of {} GPUs are ready. Metrics: {}/metrics\n"
             "Ctrl-C stops it all and removes its files. In another terminal:\n\n",
             blocks * racks * nodes, gpus, scheduler.url());
  fmt::print("export KUBECONFIG={}\n", sandbox.control_plane().kubeconfig().string());
  std::fflush(stdout);
  while (!signals.wait(std::chrono::seconds(1))) sandbox.require_running();
}

}  // namespace muster::cli
