#pragma once

#include <CLI/CLI.hpp>

namespace muster::cli {

void add_migrate_command(CLI::App& app);

}  // namespace muster::cli
