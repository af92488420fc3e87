#pragma once

#include "inspect/edition.h"
#include "runtime/scheduler.h"

// Rows from the scheduler's own state. All of it runs on the scheduler's thread, after a decision.
namespace muster::inspect {

// Nothing for what is not Muster's, or is only a part of a workload.
std::optional<WorkloadRow> workload_row(const assembly::WorkloadEntry& entry,
                                        runtime::Scheduler& scheduler, Time now);
NodeRow node_row(engine::NodeId id, runtime::Scheduler& scheduler);
// Those that are short enough to be gathered at once.
void add_short_lists(runtime::Scheduler& scheduler, StatusSnapshot& snapshot);

}  // namespace muster::inspect
