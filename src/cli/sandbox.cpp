#include "sandbox/sandbox.h"

#include <cstdio>
#include <list>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "sandbox/example.h"
#include "sandbox/workers.h"

namespace muster::cli {
namespace {

sandbox::Scheduler& start_muster(sandbox::Sandbox& sandbox, const SandboxOptions& options,
                                 bool is_manager) {
  std::vector<std::string> flags = sandbox.webhook_flags();
  flags.push_back(sandbox.views_flag());
  if (is_manager) {
    flags.emplace_back("--dispatch");
  } else if (options.autoscales) {
    sandbox.start_machine_controller();
    net::Client client(sandbox.control_plane().server());
    sandbox::create_node_groups(client, options.cluster);
    flags.emplace_back("--autoscale");
  }
  flags.insert(flags.end(), options.scheduler_flags.begin(), options.scheduler_flags.end());
  return sandbox.start_scheduler(flags);
}

}  // namespace

void start_sandbox(const SandboxOptions& options) {
  const StopSignals signals;
  fmt::print(stderr, "Starting etcd, kube-apiserver, kube-controller-manager and Muster...\n");
  const std::filesystem::path binary = std::filesystem::read_symlink("/proc/self/exe");
  const bool has_workers = options.clusters > 1;
  sandbox::Sandbox first(
      {.cluster = has_workers ? sandbox::GpuCluster{.blocks = 0} : options.cluster,
       .muster_binary = binary});
  std::list<sandbox::Sandbox> workers;
  std::vector<std::string> names;
  while (std::ssize(workers) + 1 < options.clusters) {
    sandbox::Sandbox& worker = workers.emplace_back(
        sandbox::SandboxOptions{.cluster = options.cluster, .muster_binary = binary});
    start_muster(worker, options, false);
    names.push_back(fmt::format("worker-{}", workers.size()));
    sandbox::join(first.control_plane(), worker.control_plane(), names.back());
    fmt::print(stderr, "{} is ready: --kubeconfig={}\n", names.back(),
               worker.control_plane().kubeconfig().string());
  }
  if (has_workers) sandbox::create_fleet_queue(first.control_plane(), names);
  const sandbox::Scheduler& scheduler = start_muster(first, options, has_workers);

  std::optional<sandbox::Example> example;
  if (options.has_example) example.emplace(first.control_plane().server(), options.cluster);

  const auto& [blocks, racks, nodes, gpus, cpus] = options.cluster;
  fmt::print(stderr,
             "{0} simulated nodes of {1} GPUs are ready{2}. Metrics: {3}/metrics\nDashboard: {3}/\n"
             "Ctrl-C stops it all and removes its files. In another terminal:\n\n",
             blocks * racks * nodes, gpus,
             has_workers ? " in each worker, behind the manager's queue fleet" : "",
             scheduler.url());
  fmt::print("export KUBECONFIG={}\n", first.control_plane().kubeconfig().string());
  std::fflush(stdout);
  while (!signals.wait(std::chrono::seconds(1))) {
    first.require_running();
    if (example) example->carry_on();
    for (sandbox::Sandbox& worker : workers) worker.require_running();
  }
}

}  // namespace muster::cli
