#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"

// Shell completion and hints for typos, both derived from what the commands declare.
namespace muster::cli {

void add_completion(CLI::App& app);

// Returns the completions of the last word, one on each line. The scripts of `completion` call
// this.
std::string completions(const CLI::App& app, const std::vector<std::string>& words);

// After a failed parse, returns a message about the first unknown command or flag, if there is one.
std::string describe_typo(const CLI::App& app);

}  // namespace muster::cli
