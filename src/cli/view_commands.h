#pragma once

#include "cli/flags.h"

namespace muster::cli {

// get, explain, plan, topology and dashboard.
void add_view_commands(CLI::App& app);

}  // namespace muster::cli
