#pragma once

#include "tools/admin/finding.h"

namespace muster::admin {

// A node must have all the labels of a Topology if a flavor of that Topology selects it. Having
// only some of them is suspect. Throws NotAllowed or http::ApiError.
Finding check_topology_labels(http::Client& client);

}  // namespace muster::admin
