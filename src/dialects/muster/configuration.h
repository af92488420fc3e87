#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/settings.h"

namespace muster::dialects {

// Reads Muster's configuration file, or Kueue's, over the settings. Returns the fields of Kueue's
// that have no effect. Throws InputError with "file:line: cause".
std::vector<std::string> read_configuration(const std::filesystem::path& file, Settings& settings);

}  // namespace muster::dialects
