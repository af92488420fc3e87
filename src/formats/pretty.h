#pragma once

#include <string>
#include <string_view>

// Compact JSON, laid out for people.
namespace muster::formats {

std::string indented_json(std::string_view json);
// Throws InputError.
std::string as_yaml(std::string_view json);

}  // namespace muster::formats
