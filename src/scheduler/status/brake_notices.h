#pragma once

#include <string>
#include <vector>

#include "engine/brake.h"

namespace muster::status {

// One sentence for each way in which the brake restricts the scheduler; empty if there is none.
std::vector<std::string> brake_notices(const engine::Brake& brake);

}  // namespace muster::status
