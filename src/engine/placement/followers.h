#pragma once

#include "model/workload.h"

namespace muster::engine {

// Under an exclusive topology, each follower pod has a node selector for its leader's domain. A
// gang that moves as a whole gets new pods, so this removes those selectors from its members.
void unpin_followers(Group& root);

}  // namespace muster::engine
