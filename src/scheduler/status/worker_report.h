#pragma once

#include <string>

#include "scheduler/status/report.h"

namespace muster::status {

// Adds a worker's nodes, work and events to its manager's report, under "cluster/node". A copy
// shares the row of its original, unless it is one that was given up for lost and still runs.
void merge_worker_report(Report& fleet, const std::string& cluster, Report worker);

}  // namespace muster::status
