#include "tools/sandbox/sandbox.h"

#include <cstdio>
#include <list>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/stop_signals.h"
#include "tools/sandbox/example.h"
#include "tools/sandbox/workers.h"

namespace muster::cli {
namespace {

struct SandboxFlags {
  sandbox::GpuCluster cluster = {};
  std::vector<std::string> scheduler_flags = {};
  bool autoscales = false;
  int clusters = 1;
  bool has_example = false;
};

sandbox::SchedulerProcess& start_muster(sandbox::Sandbox& sandbox, const SandboxFlags& options,
                                        bool is_manager) {
  std::vector<std::string> flags = sandbox.webhook_flags();
  flags.push_back(sandbox.views_flag());
  if (is_manager) {
    flags.emplace_back("--dispatch");
  } else if (options.autoscales) {
    sandbox.start_machine_controller();
    http::Client client(sandbox.control_plane().server());
    sandbox::create_node_groups(client, options.cluster);
    flags.emplace_back("--autoscale");
  }
  flags.insert(flags.end(), options.scheduler_flags.begin(), options.scheduler_flags.end());
  return sandbox.start_scheduler(flags);
}

void start_sandbox(const SandboxFlags& options) {
  const StopSignals signals;
  fmt::print(stderr, "Starting etcd, kube-apiserver, kube-controller-manager and Muster...\n");
  const std::filesystem::path binary = std::filesystem::read_symlink("/proc/self/exe");
  const bool has_workers = options.clusters > 1;
  sandbox::Sandbox first(
      {.cluster = has_workers ? sandbox::GpuCluster{.blocks = 0} : options.cluster,
       .shares_gpus = true,
       .muster_binary = binary});
  std::list<sandbox::Sandbox> workers;
  std::vector<std::string> names;
  while (std::ssize(workers) + 1 < options.clusters) {
    sandbox::Sandbox& worker = workers.emplace_back(sandbox::SandboxOptions{
        .cluster = options.cluster, .shares_gpus = true, .muster_binary = binary});
    start_muster(worker, options, false);
    names.push_back(fmt::format("worker-{}", workers.size()));
    sandbox::join(first.control_plane(), worker.control_plane(), names.back());
    fmt::print(stderr, "{} is ready: --kubeconfig={}\n", names.back(),
               worker.control_plane().kubeconfig().string());
  }
  if (has_workers) sandbox::create_fleet_queue(first.control_plane(), names);
  const sandbox::SchedulerProcess& scheduler = start_muster(first, options, has_workers);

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
    if (example) example->tick();
    for (sandbox::Sandbox& worker : workers) worker.require_running();
  }
}

}  // namespace

void add_sandbox_command(CLI::App& app) {
  const auto options = std::make_shared<SandboxFlags>();
  CLI::App* command =
      app.add_subcommand("sandbox", "Run Muster on a real control plane with simulated GPU nodes");
  const auto add_count = [&](const std::string& name, int& count, const std::string& help) {
    command->add_option(name, count, help)->check(CLI::Range(1, 100))->capture_default_str();
  };
  add_count("--blocks", options->cluster.blocks, "Blocks in the cluster");
  add_count("--racks", options->cluster.racks_per_block, "Racks in each block");
  add_count("--nodes", options->cluster.nodes_per_rack, "Nodes in each rack");
  add_count("--gpus", options->cluster.gpus_per_node, "GPUs in each node");
  command
      ->add_option(
          "--clusters", options->clusters,
          "With more than one, the first is a manager with no nodes, and the rest its workers")
      ->check(CLI::Range(1, 21))
      ->capture_default_str();
  command->add_flag("--autoscale", options->autoscales,
                    "Add two node groups that boot simulated nodes, and let Muster scale them");
  command->add_option("flags", options->scheduler_flags, "After --, flags for `muster run`");
  command->add_flag("--example", options->has_example, "Keep it busy with made-up teams and jobs")
      ->excludes("--clusters");
  add_examples(*command, "muster sandbox --example\nmuster sandbox --clusters 3 -- --fair-sharing");
  command->callback([options] { start_sandbox(*options); });
}

}  // namespace muster::cli
