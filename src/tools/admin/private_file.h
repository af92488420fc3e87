#pragma once

#include <filesystem>
#include <string_view>

namespace muster::admin {

// The file appears whole or not at all, and only its owner can read it. Throws std::runtime_error.
void write_privately(const std::filesystem::path& file, std::string_view text);

}  // namespace muster::admin
