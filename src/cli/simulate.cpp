#include <chrono>
#include <cstdio>
#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/descriptions.h"
#include "cli/flags.h"
#include "cli/policy_flags.h"
#include "formats/text.h"
#include "sim/simulation.h"

namespace muster::cli {
namespace {

struct SimulatedPolicy {
  std::string name = "muster";
  Settings settings = {};
  bool is_topology_blind = false;
};

struct SimulateOptions {
  std::vector<std::filesystem::path> files = {};
  sim::ScenarioOptions scenario_options = {};
  SimulatedPolicy policy = {};
  std::vector<SimulatedPolicy> compared_policies = {};  // if there are any, `policy` is not run
  std::vector<std::string> notices = {};                // warnings about the configuration file
  std::optional<sim::NetworkModel> model = {};
  std::string output = "table";
  std::optional<Duration> until = {};
  std::optional<bool> shows_progress = {};  // by default, only once a run takes long
};

// Shows the progress of a long run on standard error. On a terminal the line is rewritten in place.
class ProgressLine {
 public:
  explicit ProgressLine(const SimulateOptions& options)
      : is_shown_(options.shows_progress.value_or(true)),
        pause_(on_terminal_ ? std::chrono::milliseconds(250) : std::chrono::seconds(10)),
        next_(Clock::now() + (options.shows_progress ? Clock::duration() : pause_)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (on_terminal_ && is_shown_) std::fputs("\r\x1b[K", stderr);
  }

  void show(const std::string& policy, Duration time, size_t ended) {
    if (!is_shown_ || Clock::now() < next_) return;
    next_ = Clock::now() + pause_;
    fmt::print(stderr, "{}: {} simulated, {} ended{}", formats::printable(policy),
               format_duration(std::chrono::floor<std::chrono::minutes>(time)),
               formats::counted(static_cast<int64_t>(ended), "workload"),
               on_terminal_ ? "\x1b[K\r" : "\n");
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_;
  Clock::duration pause_;
  Clock::time_point next_;
};

std::vector<sim::PolicyRun> run_policies(sim::Scenario scenario, const SimulateOptions& options) {
  ProgressLine progress(options);
  std::vector<sim::PolicyRun> runs;
  const auto run = [&](const SimulatedPolicy& policy, sim::Scenario input) {
    const sim::SimulationOptions simulation_options{
        policy.is_topology_blind, options.model,
        [&](Duration time, size_t ended) { progress.show(policy.name, time, ended); }};
    runs.push_back({policy.name, sim::simulate(std::move(input), policy.settings, options.until,
                                               simulation_options)});
  };
  for (const SimulatedPolicy& policy : options.compared_policies) run(policy, scenario);
  if (runs.empty()) run(options.policy, std::move(scenario));
  return runs;
}

std::string render(const std::vector<sim::PolicyRun>& runs, const SimulateOptions& options) {
  const bool is_json = options.output == "json";
  if (options.output == "html") return sim::to_html(runs);
  if (options.compared_policies.empty() && options.output != "summary") {
    return is_json ? sim::to_json(runs[0].report) : sim::to_text(runs[0].report);
  }
  return is_json ? sim::to_json(runs) : sim::to_text(runs);
}

void simulate(SimulateOptions& options) {
  options.scenario_options.horizon = options.until.value_or(Duration{});
  sim::Scenario scenario =
      sim::read_scenario(options.files, options.policy.settings, options.scenario_options);
  scenario.notices.insert(scenario.notices.begin(), options.notices.begin(), options.notices.end());
  for (const std::string& notice : scenario.notices) {
    fmt::print(stderr, "notice: {}\n", formats::printable(notice));
  }
  fmt::print("{}", render(run_policies(std::move(scenario), options), options));
}

void add_simulated_policy_flags(CLI::App& command, SimulatedPolicy& policy,
                                std::vector<std::string>& notices) {
  add_policy_flags(command, policy.settings, notices);
  command.add_flag("--topology-blind", policy.is_topology_blind,
                   "Hide the network from the scheduler, for a comparison");
  command.add_flag("--pod-by-pod", policy.settings.autoscaling.models_pod_by_pod,
                   "With --autoscale, model an autoscaler that knows no gangs, for a comparison");
}

// Parses NAME=FLAGS. The flags are applied on top of the command's own.
SimulatedPolicy parse_policy(const std::string& text, SimulateOptions& options) {
  const size_t equals = std::min(text.find('='), text.size());
  SimulatedPolicy policy = options.policy;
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
      options.scenario_options.workers.emplace_back(text.substr(0, equals),
                                                    text.substr(equals + 1));
    }
    options.policy.settings.multikueue.is_on = true;
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--worker", read, "The manifests of a worker cluster; those of -f are then the manager's")
      ->type_name("NAME=PATH");
}

void add_fault_flags(CLI::App& command, sim::FaultSource& faults) {
  command
      .add_option("--fault-trace", faults.trace, "When nodes fail and come back, as JSON or CSV")
      ->type_name("FILE");
  CLI::Option* rate =
      command.add_option("--failure-rate", faults.rate, "Fail each node this often in 1,000 days")
          ->check(CLI::Range(0.0, 1e6))
          ->needs("--until");
  add_duration(command, "--repair-time", faults.repair_time, "How long such a node is down",
               std::chrono::seconds(1))
      ->default_str(format_duration(faults.repair_time))
      ->needs(rate);
  command.add_option("--seed", faults.seed, "Draws the faults, and deals a trace's to the nodes")
      ->capture_default_str();
}

}  // namespace

void add_simulate_command(CLI::App& app) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App* command =
      app.add_subcommand("simulate", "Schedule manifests and traces on a virtual clock");
  command
      ->add_option(
          "-f,--filename", options->files,
          "Manifests in a file, a folder or - for standard input; or a .csv, .tsv or .swf trace")
      ->type_name("PATH")
      ->required();
  command->add_option("-o,--output", options->output, "The form of the report")
      ->check(CLI::IsMember({"table", "json", "summary", "html"}))
      ->capture_default_str();
  add_duration(*command, "--until", options->until,
               "Stop here, and not when nothing more can change");
  add_description(*command, "--cluster", options->scenario_options.cluster, parse_cluster,
                  "Add nodes, as in blocks=2,racks=4,nodes=8,gpus=8,cpus=96");
  add_description(*command, "--network-model", options->model, parse_network_model,
                  "Let placement change run times, as in communication=0.2,oversubscription=4");
  command
      ->add_option("--limit-factor", options->scenario_options.limit_factor,
                   "A trace's jobs get this many times their run time as a limit; 0 for none")
      ->check(CLI::Range(0.0, 1000.0))
      ->capture_default_str();
  command->add_flag_function(
      "--progress,!--no-progress",
      [options](int64_t count) { options->shows_progress = count > 0; },
      "Say how far it is on standard error; by default, once it takes long");
  add_simulated_policy_flags(*command, options->policy, options->notices);
  add_worker_flag(*command, *options);
  add_fault_flags(*command, options->scenario_options.faults);
  const auto read_policies = [options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts)
      options->compared_policies.push_back(parse_policy(text, *options));
  };
  command
      ->add_option_function<std::vector<std::string>>("--policy", read_policies,
                                                      "Run each of these, and compare them")
      ->type_name("NAME[=FLAGS]");
  add_examples(*command,
               "muster simulate -f examples/demo\n"
               "muster simulate -f snapshot.json -f new-rack.yaml --until 1d -o json");
  command->callback([options] { simulate(*options); });
}

}  // namespace muster::cli
