#pragma once

#include <filesystem>
#include <string_view>

namespace muster::admin {

// Writes a file atomically, readable only by its owner. Throws std::runtime_error.
void write_privately(const std::filesystem::path& file, std::string_view text);

}  // namespace muster::admin
