#pragma once

#include "engine/ledger/ledger.h"
#include "views/report.h"

namespace muster::views {

// Fills in the report's nodes as they are now.
void add_nodes(Report& report, const engine::Ledger& ledger, const Topology& topology);

}  // namespace muster::views
