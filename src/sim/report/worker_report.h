#pragma once

#include <string>

#include "sim/report/report.h"

namespace muster::sim {

// Adds a worker cluster's nodes, workloads and events to the manager's report. Nodes are named
// "cluster/node". A dispatched copy is merged into the row of its original, unless the manager has
// given the copy up as lost and it is still running.
void merge_worker_report(Report& manager, const std::string& cluster, Report worker);

}  // namespace muster::sim
