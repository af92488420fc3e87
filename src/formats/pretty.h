#pragma once

#include <string>
#include <string_view>

// These functions lay out compact JSON for people to read.
namespace muster::formats {

std::string indented_json(std::string_view json);
// Throws InputError.
std::string as_yaml(std::string_view json);

}  // namespace muster::formats
