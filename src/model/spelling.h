#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Returns a suffix for an error message, such as "; did you mean train?", or an empty string if no
// known word is close.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

}  // namespace muster
