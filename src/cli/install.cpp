#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "tools/install/crds.h"

namespace muster::cli {
namespace {

void install(const http::KubeconfigOptions& cluster) {
  http::Client client(http::find_api_server(cluster));
  for (const auto& [name, outcome] : install::install_crds(client)) {
    fmt::print("{} {}\n", name, install::describe(outcome));
  }
}

}  // namespace

void add_install_command(CLI::App& app) {
  const auto cluster = std::make_shared<http::KubeconfigOptions>();
  CLI::App* command = app.add_subcommand("install", "Create the CRDs that the cluster lacks");
  add_cluster_flags(*command, *cluster);
  command->add_flag("--crds-only")->description("Install the CRDs and nothing else")->required();
  add_examples(*command, "muster install --crds-only --context prod");
  command->callback([cluster] { install(*cluster); });
}

}  // namespace muster::cli
