#pragma once

#include <vector>

#include "sim/scenario.h"

namespace muster::sim {

// A made-up node may list only the resources that the manifests ask for. The containers that an
// operator adds then do without the others, since no real node would lack them.
void drop_unlisted_requests(std::vector<Scenario::TimedChange>& changes);

}  // namespace muster::sim
