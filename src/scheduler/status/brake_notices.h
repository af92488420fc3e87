#pragma once

#include <string>
#include <vector>

#include "engine/brake.h"

namespace muster::status {

// A sentence for each way in which it holds; none while it is off.
std::vector<std::string> brake_notices(const engine::Brake& brake);

}  // namespace muster::status
