#pragma once

#include <string>
#include <vector>

#include "tools/sandbox/control_plane.h"

// Sets control planes up as a MultiKueue manager and its workers. Both functions throw
// http::ApiError.
namespace muster::sandbox {

// Gives the worker the queue `fleet`, and the manager a MultiKueueCluster and a Secret for it.
void join(const ControlPlane& manager, const ControlPlane& worker, const std::string& name);

// Creates the manager's queue `fleet`, with an admission check that dispatches to these workers,
// the preferred one first.
void create_fleet_queue(const ControlPlane& manager, const std::vector<std::string>& workers);

}  // namespace muster::sandbox
