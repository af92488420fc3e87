#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/stop_signals.h"
#include "discovery/survey.h"
#include "net/command.h"
#include "objects/documents.h"

namespace muster::cli {
namespace {

discovery::Survey take_survey(const DiscoverOptions& options) {
  if (!options.slurm_file.empty())
    return discovery::survey_slurm(objects::read_file(options.slurm_file), options.slurm_file);
  if (options.lldp_node.empty()) {
    net::Client client(net::find_api_server(options.cluster));
    return discovery::survey_labels(client);
  }
  net::Command ask{{"lldpcli", "-f", "json0"}};
  if (!options.lldp_socket.empty()) ask.words.insert(ask.words.end(), {"-u", options.lldp_socket});
  ask.words.insert(ask.words.end(), {"show", "neighbors"});
  return discovery::survey_neighbours(net::output_of(ask, {}), options.lldp_node,
                                      options.interfaces);
}

void discover_once(const DiscoverOptions& options, discovery::Survey& last) {
  const discovery::Survey survey = take_survey(options);
  if (std::exchange(last, survey) != survey) fmt::print("{}", discovery::draw(survey));
  if (!options.applies) return;
  net::Client client(net::find_api_server(options.cluster));
  for (const std::string& line : discovery::apply_survey(client, survey, options.name))
    fmt::print("{}\n", line);
}

}  // namespace

void discover(const DiscoverOptions& options) {
  discovery::Survey last;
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

}  // namespace muster::cli
