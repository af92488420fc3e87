#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"

// Help with typing a command, from what the commands declare.
namespace muster::cli {

void add_completion(CLI::App& app);

// What the last of these words could become, a line each. The scripts of `completion` call this.
std::string completions(const CLI::App& app, const std::vector<std::string>& words);

// After a failed parse: a message about the first command or flag that is not known, if any.
std::string describe_typo(const CLI::App& app);

}  // namespace muster::cli
