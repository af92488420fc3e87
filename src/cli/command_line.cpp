#include "cli/command_line.h"

#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "dialects/configuration.h"
#include "engine/scoring/scorer.h"
#include "live/log.h"

namespace muster::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsage = 2;

template <typename Target>
CLI::Option* add_duration(CLI::App& command, const std::string& name, Target& target,
                          const std::string& help, Duration least = {}) {
  const auto read = [&target, name, least](const std::string& text) {
    const std::optional<Duration> duration = parse_duration(text);
    if (!duration) {
      throw CLI::ValidationError(name,
                                 fmt::format("\"{}\" is not a time such as 90s or 1h30m", text));
    }
    if (duration < least)
      throw CLI::ValidationError(name, "the least is " + format_duration(least));
    target = *duration;
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

void add_cluster_flags(CLI::App& command, net::KubeconfigOptions& cluster) {
  command
      .add_option("--kubeconfig", cluster.kubeconfig,
                  "By default $KUBECONFIG, ~/.kube/config or the pod's service account")
      ->type_name("FILE");
  command.add_option("--context", cluster.context, "The kubeconfig's context to use");
}

// Options are read in the order in which they are declared, so the flags override the file.
void add_policy_flags(CLI::App& command, Settings& settings, std::vector<std::string>& notices) {
  command
      .add_option_function<std::string>(
          "--config",
          [&](const std::string& file) { notices = dialects::read_configuration(file, settings); },
          "Muster's configuration file, or Kueue's")
      ->type_name("FILE");
  command.add_flag("--fair-sharing", settings.fair_sharing,
                   "Share what a cohort lends by the queues' weights");
  command.add_flag("--require-queue", settings.queue_required, "Start no work that has no queue");
  command.add_flag("--hand-over", settings.hand_over,
                   "Leave the binding of queued work to the scheduler that it names");
  add_duration(command, "--minimum-run-time", settings.minimum_run_time,
               "How long new work is safe from preemption");
  std::vector<std::string> scorers;
  for (const engine::Scorer& scorer : engine::scorers()) scorers.emplace_back(scorer.name);
  command.add_option("--scorer", settings.scorer, "What chooses among equally close places")
      ->check(CLI::IsMember(scorers))
      ->capture_default_str();
  add_duration(command, "--gang-timeout", settings.gang_timeout,
               "How long a gang may stay partly placed before it is released",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.gang_timeout));
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Schedule the pods whose schedulerName is muster");
  add_cluster_flags(*command, options.cluster);
  add_policy_flags(*command, options.settings, options.notices);
  command->add_option("--listen", options.listen, "Where /healthz, /readyz and /metrics are served")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command->add_flag(
      "--leader-elect", options.leader_elect,
      "Write only while holding the Lease; --leader-elect=false for a single process");
  command
      ->add_option("--lease-namespace", options.lease_namespace,
                   "Where the Lease and the webhook's Secret are kept")
      ->capture_default_str();
  add_duration(*command, "--lease-duration", options.lease_duration,
               "How long a standby waits for a leader that has gone silent",
               std::chrono::seconds(2))
      ->default_str(format_duration(options.lease_duration));
  command
      ->add_option("--webhook", options.webhook,
                   "Serve the webhook, which the API server reaches here")
      ->type_name("NAMESPACE/SERVICE|https://HOST:PORT");
  command->add_option("--webhook-listen", options.webhook_listen, "Where the webhook is served")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  add_duration(*command, "--webhook-certificate-lifetime", options.certificate_lifetime,
               "A new one is issued after two thirds of this", std::chrono::seconds(30))
      ->default_str("365d");
  command->add_option("--log-level", options.log_level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}))
      ->capture_default_str();
  return command->callback([&] { run(options); });
}

void add_install(CLI::App& app, net::KubeconfigOptions& cluster) {
  CLI::App* command = app.add_subcommand("install", "Create the CRDs that the cluster lacks");
  add_cluster_flags(*command, cluster);
  command->add_flag("--crds-only")->description("Install the CRDs and nothing else")->required();
  command->callback([&] { install(cluster); });
}

void add_simulate(CLI::App& app, SimulateOptions& options) {
  CLI::App* command = app.add_subcommand("simulate", "Schedule manifests on a virtual clock");
  command->add_option("-f,--filename", options.files, "A file, a folder, or - for standard input")
      ->type_name("PATH")
      ->required();
  command->add_option("-o,--output", options.output, "The form of the report")
      ->check(CLI::IsMember({"table", "json"}))
      ->capture_default_str();
  add_duration(*command, "--until", options.until,
               "Stop here, and not when nothing more can change");
  add_policy_flags(*command, options.settings, options.notices);
  command->callback([&] { simulate(options); });
}

void add_sandbox(CLI::App& app, SandboxOptions& options) {
  CLI::App* command =
      app.add_subcommand("sandbox", "Run Muster on a real control plane with simulated GPU nodes");
  const auto add_count = [&](const std::string& name, int& count, const std::string& help) {
    command->add_option(name, count, help)->check(CLI::Range(1, 100))->capture_default_str();
  };
  add_count("--blocks", options.cluster.blocks, "Blocks in the cluster");
  add_count("--racks", options.cluster.racks_per_block, "Racks in each block");
  add_count("--nodes", options.cluster.nodes_per_rack, "Nodes in each rack");
  add_count("--gpus", options.cluster.gpus_per_node, "GPUs in each node");
  command->add_option("flags", options.scheduler_flags, "After --, flags for `muster run`");
  command->callback([&] { start_sandbox(options); });
}

}  // namespace

int execute(int argc, char** argv) {
  CLI::App app("Muster schedules AI and batch work on Kubernetes.", "muster");
  app.set_version_flag("--version", MUSTER_VERSION);
  app.require_subcommand(0, 1);
  RunOptions run_options;
  net::KubeconfigOptions install_options;
  SimulateOptions simulate_options;
  SandboxOptions sandbox_options;
  const CLI::App* service = add_run(app, run_options);
  add_install(app, install_options);
  add_simulate(app, simulate_options);
  add_sandbox(app, sandbox_options);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) fmt::print("{}", app.help());
    if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the output");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const std::exception& error) {
    if (service->parsed()) {
      live::log::error(error.what());
    } else {
      fmt::print(stderr, "error: {}\n", error.what());
    }
    return kFailure;
  }
}

}  // namespace muster::cli
