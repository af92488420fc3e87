#pragma once

#include "scheduler/loop/scheduler.h"
#include "service/views/status_snapshot.h"

// Rows from the scheduler's own state. All of it runs on the scheduler's thread, after a decision.
namespace muster::views {

// Nothing for what is not Muster's, or is only a part of a workload.
std::optional<WorkloadRow> workload_row(const cache::WorkloadEntry& entry,
                                        loop::Scheduler& scheduler, Time now);
NodeRow node_row(engine::NodeId id, loop::Scheduler& scheduler);
// Those that are short enough to be gathered at once.
void add_short_lists(loop::Scheduler& scheduler, StatusSnapshot& snapshot);

}  // namespace muster::views
