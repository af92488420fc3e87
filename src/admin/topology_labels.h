#pragma once

#include "admin/finding.h"

namespace muster::admin {

// A node must have all the labels of a Topology if a flavor of that Topology selects it. Having
// only some of them is suspect. Throws NotAllowed or net::ApiError.
Finding check_topology_labels(net::Client& client);

}  // namespace muster::admin
