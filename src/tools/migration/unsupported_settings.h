#pragma once

#include "tools/migration/cluster_inventory.h"
#include "tools/migration/migration_plan.h"

// Finds the settings of another scheduler that Muster does not support.
namespace muster::migration {

// Adds to the plan the unsupported settings of the other scheduler's own configuration.
void add_unsupported_configuration(http::Client& client, const OtherScheduler& other,
                                   const Setup& setup, MigrationPlan& plan);

// Adds to the plan the unsupported settings of one queue or job.
void add_unsupported_settings(const OtherScheduler& other, const VisitedObject& visited,
                              MigrationPlan& plan);

}  // namespace muster::migration
