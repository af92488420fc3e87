#pragma once

#include "engine/engine.h"
#include "views/report.h"

namespace muster::views {

// Fills in the report's nodes as they are now.
void add_nodes(Report& report, const engine::Engine& engine);

}  // namespace muster::views
