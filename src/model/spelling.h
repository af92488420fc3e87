#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster {

// To end a message with: "; did you mean train?", or nothing if none of the known words is close.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& known);

}  // namespace muster
