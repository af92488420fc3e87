#include <fmt/format.h>

#include "cli/commands.h"
#include "install/crds.h"

namespace muster::cli {

void install(const net::KubeconfigOptions& cluster) {
  net::Client client(net::find_api_server(cluster));
  for (const auto& [name, outcome] : install::install_crds(client)) {
    fmt::print("{} {}\n", name, install::describe(outcome));
  }
}

}  // namespace muster::cli
