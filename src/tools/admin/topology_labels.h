#pragma once

#include "tools/admin/finding.h"

namespace muster::admin {

// Checks that each node has all the labels of a Topology if a flavor of that Topology selects it,
// and warns of a node that has only some. Throws NotAllowed or http::ApiError.
Finding check_topology_labels(http::Client& client);

}  // namespace muster::admin
