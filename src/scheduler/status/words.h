#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace muster::status {

// A count with its noun: "1 pod", "3 pods".
std::string counted(int64_t count, std::string_view noun);

// The short name of a topology level: "rack" for "example.com/rack", "node" for the hostname.
std::string level_noun(std::string_view label);

// Replaces control characters, so that an object's name cannot send escape codes to a terminal.
std::string printable(std::string text);

}  // namespace muster::status
