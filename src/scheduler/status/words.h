#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace muster::status {

// "1 pod", "3 pods".
std::string counted(int64_t count, std::string_view noun);

// What people call a level of the topology: "rack" for "example.com/rack", and "node".
std::string level_noun(std::string_view label);

// With control characters replaced, so that a name cannot steer the terminal.
std::string printable(std::string text);

}  // namespace muster::status
