#pragma once

#include "tools/migration/cluster_inventory.h"
#include "tools/migration/migration_plan.h"

// The settings of a peer that Muster cannot honour.
namespace muster::migration {

// In the peer's own configuration.
void add_unsupported_configuration(http::Client& client, const OtherScheduler& other,
                                   const Setup& setup, MigrationPlan& plan);

// In one of its queues, or a piece of its work.
void add_unsupported_settings(const OtherScheduler& other, const VisitedObject& visited_object,
                              MigrationPlan& plan);

}  // namespace muster::migration
