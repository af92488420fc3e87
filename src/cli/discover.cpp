#include <filesystem>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/stop_signals.h"
#include "clients/http/subprocess.h"
#include "formats/documents.h"
#include "tools/discovery/discovered_topology.h"

namespace muster::cli {
namespace {

struct DiscoverOptions {
  http::KubeconfigOptions cluster = {};
  std::filesystem::path slurm_file = {};
  std::string lldp_node = {};
  std::string lldp_socket = {};
  std::vector<std::string> interfaces = {};
  std::string name = "discovered";
  bool applies = false;
  std::optional<Duration> interval = {};
};

discovery::DiscoveredTopology discover_topology(const DiscoverOptions& options) {
  if (!options.slurm_file.empty())
    return discovery::discover_from_slurm(formats::read_file(options.slurm_file),
                                          options.slurm_file);
  if (options.lldp_node.empty()) {
    http::Client client(http::find_api_server(options.cluster));
    return discovery::discover_from_labels(client);
  }
  http::Subprocess ask{{"lldpcli", "-f", "json0"}};
  if (!options.lldp_socket.empty()) ask.words.insert(ask.words.end(), {"-u", options.lldp_socket});
  ask.words.insert(ask.words.end(), {"show", "neighbors"});
  return discovery::discover_from_lldp(http::output_of(ask, {}), options.lldp_node,
                                       options.interfaces);
}

void discover_once(const DiscoverOptions& options, discovery::DiscoveredTopology& last) {
  const discovery::DiscoveredTopology topology = discover_topology(options);
  if (std::exchange(last, topology) != topology) fmt::print("{}", discovery::draw(topology));
  if (!options.applies) return;
  http::Client client(http::find_api_server(options.cluster));
  for (const std::string& line : discovery::apply_discovered(client, topology, options.name))
    fmt::print("{}\n", line);
}

void discover(const DiscoverOptions& options) {
  discovery::DiscoveredTopology last;
  if (!options.interval) return discover_once(options, last);
  const StopSignals signals;
  do {
    try {
      discover_once(options, last);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "warning: {}\n", error.what());
    }
    std::fflush(stdout);
  } while (!signals.wait(*options.interval));
}

}  // namespace

void add_discover_command(CLI::App& app) {
  const auto options = std::make_shared<DiscoverOptions>();
  CLI::App* command = app.add_subcommand(
      "discover", "Find the network's tree, by default in the labels of the cloud");
  add_cluster_flags(*command, options->cluster);
  CLI::Option* slurm =
      command->add_option("--slurm", options->slurm_file, "Read Slurm's topology.conf")
          ->type_name("FILE");
  CLI::Option* lldp = command
                          ->add_option("--lldp", options->lldp_node,
                                       "Ask lldpd for the switch of this node, on which it runs")
                          ->type_name("NODE")
                          ->excludes(slurm);
  command->add_option("--lldp-socket", options->lldp_socket, "Where lldpd listens")
      ->type_name("FILE")
      ->needs(lldp);
  command
      ->add_option("--interfaces", options->interfaces,
                   "Those whose neighbours count; by default, all")
      ->delimiter(',')
      ->type_name("NAME,...")
      ->needs(lldp);
  command->add_option("--name", options->name, "Of the Topology")->capture_default_str();
  command->add_flag("--apply", options->applies,
                    "Label the nodes and write the Topology, and not only print the tree");
  add_duration(*command, "--every", options->interval, "Keep running, and follow changes",
               std::chrono::seconds(1));
  add_examples(*command, "muster discover\nmuster discover --slurm topology.conf --apply");
  command->callback([options] { discover(*options); });
}

}  // namespace muster::cli
