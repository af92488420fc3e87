#pragma once

#include "engine/ledger/ledger.h"
#include "scheduler/status/report.h"

namespace muster::status {

// Fills in the report's nodes as they are now.
void add_nodes(Report& report, const engine::Ledger& ledger, const Topology& topology);

}  // namespace muster::status
