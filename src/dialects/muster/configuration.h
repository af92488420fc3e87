#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/settings.h"

namespace muster::dialects {

// Applies Muster's configuration file, or Kueue's, to the settings. Returns the Kueue fields that
// have no effect. Throws InputError with "file:line: cause".
std::vector<std::string> read_configuration(const std::filesystem::path& file, Settings& settings);

}  // namespace muster::dialects
