#include "cli/command_line.h"

#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/admin_commands.h"
#include "cli/commands.h"
#include "cli/descriptions.h"
#include "cli/flags.h"
#include "cli/guidance.h"
#include "cli/migrate_command.h"
#include "cli/view_commands.h"
#include "dialects/configuration.h"
#include "engine/scoring/scorer.h"
#include "live/log.h"
#include "views/words.h"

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

void add_reserving_flags(CLI::App& command, Reserving& reserving) {
  const auto read_after = [&](const std::string& text) {
    reserving.after = parse_duration(text);
    if (reserving.after || CLI::ignore_case(text) == "never") return;
    throw CLI::ValidationError("--reserve-after",
                               fmt::format("\"{}\" is neither never nor a time such as 10m", text));
  };
  command
      .add_option_function<std::string>(
          "--reserve-after", read_after,
          "How long work waits before nodes and quota are reserved for it")
      ->type_name("TIME|never")
      ->default_str(format_duration(*Reserving{}.after));
  add_duration(command, "--reserve-timeout", reserving.timeout,
               "How long a reservation that waits on work with no known end may gain nothing",
               std::chrono::seconds(1))
      ->default_str(format_duration(reserving.timeout));
  command.add_option("--reserve-depth", reserving.depth, "How many reservations may stand at once")
      ->check(CLI::Range(1, Reserving::kMaxDepth))
      ->capture_default_str();
  command.add_flag("--defragment", reserving.defragments,
                   "Move restartable Jobs to clear room for a reservation");
}

void add_scaling_flags(CLI::App& command, Autoscaling& scaling) {
  command.add_flag("--autoscale", scaling.is_on,
                   "Buy nodes for whole gangs, and give back those that are idle");
  command.add_flag(
      "--beside-autoscaler", scaling.is_beside_another,
      "Another autoscaler runs: keep reserved nodes from it, and let it buy only what can start");
  add_duration(command, "--scale-down-after", scaling.idle_time,
               "How long a node must be unneeded before it goes", std::chrono::seconds(1))
      ->default_str(format_duration(scaling.idle_time));
  command
      .add_option("--max-nodes", scaling.most_nodes, "Buy no node beyond this many in the cluster")
      ->check(CLI::Range(0, INT32_MAX));
  command.add_option("--max-gpus", scaling.most_gpus, "Buy no GPU beyond this many in the cluster")
      ->check(CLI::Range(0, INT32_MAX));
}

// Options are read in the order in which they are declared, so the flags override the file.
void add_policy_flags(CLI::App& command, Settings& settings, std::vector<std::string>& notices) {
  const auto read_file = [&](const std::string& file) {
    const std::vector<std::string> ignored = dialects::read_configuration(file, settings);
    notices.clear();
    if (!ignored.empty())
      notices.push_back(
          fmt::format("{}: Muster has no use for {}", file, fmt::join(ignored, ", ")));
  };
  command
      .add_option_function<std::string>("--config", read_file,
                                        "Muster's configuration file, or Kueue's")
      ->type_name("FILE");
  command
      .add_option("--scheduler-names", settings.other_names,
                  "Names to answer to besides muster, as in volcano,yunikorn")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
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
  add_duration(command, "--hold-timeout", settings.hold_timeout,
               "How long room is held for pods that a driver has not yet created",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.hold_timeout));
  add_duration(command, "--force-delete-after", settings.force_delete_after,
               "Erase a pod that outstays its grace period by this long on an unreachable node");
  command.add_flag(
      "--dispatch", settings.dispatching.is_on,
      "Be a manager: send the work of queues with a MultiKueue check to other clusters");
  add_duration(command, "--worker-lost-timeout", settings.dispatching.lost_timeout,
               "How long a worker may be out of reach before its work is queued again",
               std::chrono::seconds(1))
      ->default_str(format_duration(settings.dispatching.lost_timeout));
  command
      .add_option("--max-evicted-per-hour", settings.most_evicted,
                  "Evict no more accelerators than this in an hour, for all causes together")
      ->check(CLI::Range(0, INT32_MAX));
  add_reserving_flags(command, settings.reserving);
  add_scaling_flags(command, settings.autoscaling);
}

void add_serving_flags(CLI::App* command, RunOptions& options) {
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
  command
      ->add_option("--views-listen", options.views_listen,
                   "Where the views are served with TLS and a login, also through the API server")
      ->type_name("HOST:PORT")
      ->needs("--webhook");
  command
      ->add_option("--yunikorn-listen", options.yunikorn_listen,
                   "Where YuniKorn's routes under /ws/v1 are served, on loopback")
      ->type_name("HOST:PORT");
}

void add_rollout_flags(CLI::App& command, RunOptions& options) {
  command
      .add_flag("--dry-run", options.is_dry_run,
                "Write nothing, and log where Muster would differ from the present scheduler")
      ->excludes("--webhook");
  const auto add_names = [&](const std::string& name, auto& names, const std::string& help) {
    command.add_option(name, names, help)->delimiter(',')->type_name("NAME,...");
  };
  Pilot& pilot = options.settings.pilot;
  add_names("--scope-namespaces", pilot.namespaces, "Leave the work of all others alone");
  add_names("--scope-queues", pilot.queues, "The roots of the trees that those namespaces use");
  command
      .add_option("--decision-log", options.decision_log,
                  "Append each decision as a line of JSON; - for standard output")
      ->type_name("FILE");
  command.add_flag("--validate", options.only_validates,
                   "Only check the flags and the configuration, with no cluster");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Schedule the pods whose schedulerName is muster");
  add_cluster_flags(*command, options.cluster);
  add_policy_flags(*command, options.settings, options.notices);
  command
      ->add_option("--listen", options.listen,
                   "For health and metrics; on loopback, the dashboard too")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command->add_flag(
      "--leader-elect", options.leader_elect,
      "Write only while holding the Lease; --leader-elect=false for a single process");
  command
      ->add_option("--lease-namespace", options.lease_namespace,
                   "Where the Lease, the webhook's Secret and the workers' Secrets are kept")
      ->capture_default_str();
  add_duration(*command, "--lease-duration", options.lease_duration,
               "How long a standby waits for a leader that has gone silent",
               std::chrono::seconds(2))
      ->default_str(format_duration(options.lease_duration));
  add_serving_flags(command, options);
  add_rollout_flags(*command, options);
  command
      ->add_option("--prometheus", options.settings.telemetry.prometheus.url,
                   "Where policies' metrics are read; by default, the custom metrics API")
      ->type_name("URL");
  command
      ->add_option("--extender-listen", options.extender_listen,
                   "Where kube-scheduler can call Muster as an extender")
      ->type_name("HOST:PORT");
  command->add_option("--log-level", options.log_level, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}))
      ->capture_default_str();
  add_examples(*command,
               "muster run --leader-elect=false\n"
               "muster run --dry-run --decision-log=-\n"
               "muster run --config muster.yaml --validate\n"
               "muster run --listen=:8080 --webhook=kube-system/muster --views-listen=:8443");
  return command->callback([&] { run(options); });
}

void add_install(CLI::App& app, net::KubeconfigOptions& cluster) {
  CLI::App* command = app.add_subcommand("install", "Create the CRDs that the cluster lacks");
  add_cluster_flags(*command, cluster);
  command->add_flag("--crds-only")->description("Install the CRDs and nothing else")->required();
  add_examples(*command, "muster install --crds-only --context prod");
  command->callback([&] { install(cluster); });
}

void add_discover(CLI::App& app, DiscoverOptions& options) {
  CLI::App* command = app.add_subcommand(
      "discover", "Find the network's tree, by default in the labels of the cloud");
  add_cluster_flags(*command, options.cluster);
  CLI::Option* slurm =
      command->add_option("--slurm", options.slurm_file, "Read Slurm's topology.conf")
          ->type_name("FILE");
  CLI::Option* lldp = command
                          ->add_option("--lldp", options.lldp_node,
                                       "Ask lldpd for the switch of this node, on which it runs")
                          ->type_name("NODE")
                          ->excludes(slurm);
  command->add_option("--lldp-socket", options.lldp_socket, "Where lldpd listens")
      ->type_name("FILE")
      ->needs(lldp);
  command
      ->add_option("--interfaces", options.interfaces,
                   "Those whose neighbours count; by default, all")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->needs(lldp);
  command->add_option("--name", options.name, "Of the Topology")->capture_default_str();
  command->add_flag("--apply", options.applies,
                    "Label the nodes and write the Topology, and not only print the tree");
  add_duration(*command, "--every", options.interval, "Keep running, and follow changes",
               std::chrono::seconds(1));
  add_examples(*command, "muster discover\nmuster discover --slurm topology.conf --apply");
  command->callback([&] { discover(options); });
}

void add_import(CLI::App& app, ImportOptions& options) {
  CLI::App* command =
      app.add_subcommand("import", "Turn YARN's queues or Volcano's settings into Muster's");
  command
      ->add_option(
          "file,-f,--filename", options.file,
          "capacity-scheduler.xml, fair-scheduler.xml, or volcano-scheduler.conf or its ConfigMap")
      ->type_name("FILE")
      ->required();
  command
      ->add_option("--total", options.total, "What percentages are of, as in cpu=960,memory=10Ti")
      ->type_name("NAME=QUANTITY,...");
  add_examples(*command, "muster import capacity-scheduler.xml --total cpu=960,memory=10Ti");
  command->callback([&] { import_settings(options); });
}

void add_simulated_policy_flags(CLI::App& command, Policy& policy,
                                std::vector<std::string>& notices) {
  add_policy_flags(command, policy.settings, notices);
  command.add_flag("--topology-blind", policy.is_blind,
                   "Hide the network from the scheduler, for a comparison");
  command.add_flag("--pod-by-pod", policy.settings.autoscaling.models_pod_by_pod,
                   "With --autoscale, model an autoscaler that knows no gangs, for a comparison");
}

// Its flags go on top of the command's own.
Policy parse_policy(const std::string& text, SimulateOptions& options) {
  const size_t equals = std::min(text.find('='), text.size());
  Policy policy = options.policy;
  policy.name = text.substr(0, equals);
  if (policy.name.empty() || policy.name.starts_with('-')) {
    throw CLI::ValidationError("--policy",
                               "expected a name first, as in 'fifo=--reserve-after=never'");
  }
  CLI::App flags;
  flags.set_help_flag();
  add_simulated_policy_flags(flags, policy, options.notices);
  flags.parse(text.substr(std::min(equals + 1, text.size())));
  return policy;
}

template <typename Target, typename Parse>
void add_description(CLI::App& command, const std::string& name, Target& target, Parse parse,
                     const std::string& help) {
  const auto read = [&target, name, parse](const std::string& text) {
    try {
      target = parse(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  command.add_option_function<std::string>(name, read, help)->type_name("NAME=NUMBER,...");
}

void add_worker_flag(CLI::App& command, SimulateOptions& options) {
  const auto read = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw CLI::ValidationError("--worker", "expected a name and a path, as in east=east.yaml");
      options.backdrop.workers.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
    options.policy.settings.dispatching.is_on = true;
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--worker", read, "The manifests of a worker cluster; those of -f are then the manager's")
      ->type_name("NAME=PATH");
}

void add_simulate(CLI::App& app, SimulateOptions& options) {
  CLI::App* command =
      app.add_subcommand("simulate", "Schedule manifests and traces on a virtual clock");
  command
      ->add_option(
          "-f,--filename", options.files,
          "Manifests in a file, a folder or - for standard input; or a .csv, .tsv or .swf trace")
      ->type_name("PATH")
      ->required();
  command->add_option("-o,--output", options.output, "The form of the report")
      ->check(CLI::IsMember({"table", "json", "summary", "html"}))
      ->capture_default_str();
  add_duration(*command, "--until", options.until,
               "Stop here, and not when nothing more can change");
  add_description(*command, "--cluster", options.backdrop.cluster, parse_cluster,
                  "Add nodes, as in blocks=2,racks=4,nodes=8,gpus=8,cpus=96");
  add_description(*command, "--network-model", options.model, parse_network_model,
                  "Let placement change run times, as in communication=0.2,oversubscription=4");
  command
      ->add_option("--limit-factor", options.backdrop.limit_factor,
                   "A trace's jobs get this many times their run time as a limit; 0 for none")
      ->check(CLI::Range(0.0, 1000.0))
      ->capture_default_str();
  command->add_flag_function(
      "--progress,!--no-progress", [&](int64_t count) { options.shows_progress = count > 0; },
      "Say how far it is on standard error; by default, once it takes long");
  add_simulated_policy_flags(*command, options.policy, options.notices);
  add_worker_flag(*command, options);
  const auto read_policies = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) options.rivals.push_back(parse_policy(text, options));
  };
  command
      ->add_option_function<std::vector<std::string>>("--policy", read_policies,
                                                      "Run each of these, and compare them")
      ->type_name("NAME[=FLAGS]");
  add_examples(*command,
               "muster simulate -f examples/demo\n"
               "muster simulate -f snapshot.json -f new-rack.yaml --until 1d -o json");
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
  command
      ->add_option(
          "--clusters", options.clusters,
          "With more than one, the first is a manager with no nodes, and the rest its workers")
      ->check(CLI::Range(1, 21))
      ->capture_default_str();
  command->add_flag("--autoscale", options.autoscales,
                    "Add two node groups that boot simulated nodes, and let Muster scale them");
  command->add_option("flags", options.scheduler_flags, "After --, flags for `muster run`");
  command->add_flag("--example", options.has_example, "Keep it busy with made-up teams and jobs")
      ->excludes("--clusters");
  add_examples(*command, "muster sandbox --example\nmuster sandbox --clusters 3 -- --fair-sharing");
  command->callback([&] { start_sandbox(options); });
}

}  // namespace

int execute(int argc, char** argv) {
  CLI::App app("Muster schedules AI and batch work on Kubernetes.", "muster");
  app.set_version_flag("--version", MUSTER_VERSION);
  app.require_subcommand(0, 1);
  add_view_commands(app);
  add_admin_commands(app);
  add_migrate_command(app);
  RunOptions run_options;
  net::KubeconfigOptions install_options;
  SimulateOptions simulate_options;
  SandboxOptions sandbox_options;
  const CLI::App* service = add_run(app, run_options);
  add_install(app, install_options);
  DiscoverOptions discover_options;
  add_discover(app, discover_options);
  ImportOptions import_options;
  add_import(app, import_options);
  add_simulate(app, simulate_options);
  add_sandbox(app, sandbox_options);
  add_completion(app);
  add_examples(app, "muster sandbox --example\nmuster get workloads\nmuster explain train");
  if (argc > 1 && std::string_view(argv[1]) == "__complete")
    return std::fputs(completions(app, {argv + 2, argv + argc}).c_str(), stdout) < 0 ? kFailure : 0;
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) fmt::print("{}", app.help());
    if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the output");
    return 0;
  } catch (const CLI::RuntimeError& outcome) {
    return outcome.get_exit_code();
  } catch (const CLI::ParseError& error) {
    if (const std::string slip = slip_in(app); !slip.empty() && error.get_exit_code() != 0) {
      fmt::print(stderr, "error: {}\n", views::printable(slip));
      return kUsage;
    }
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const std::exception& error) {
    if (service->parsed() && !run_options.only_validates) {
      live::log::error(error.what());
    } else {
      std::vector<std::string> lines = absl::StrSplit(error.what(), '\n');
      std::ranges::transform(lines, lines.begin(), views::printable);
      fmt::print(stderr, "error: {}\n", fmt::join(lines, "\n"));
    }
    return kFailure;
  }
}

}  // namespace muster::cli
