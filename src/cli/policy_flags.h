#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "model/settings.h"

namespace muster::cli {

// How to schedule, for `run` and `simulate`. The notices are about the configuration file.
void add_policy_flags(CLI::App& command, Settings& settings, std::vector<std::string>& notices);

}  // namespace muster::cli
