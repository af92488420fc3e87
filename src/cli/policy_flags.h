#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "model/settings.h"

namespace muster::cli {

// Adds the scheduling flags that `run` and `simulate` share. `notices` gets the warnings about the
// configuration file.
void add_policy_flags(CLI::App& command, Settings& settings, std::vector<std::string>& notices);

}  // namespace muster::cli
