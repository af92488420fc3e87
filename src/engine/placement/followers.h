#pragma once

#include "model/workload.h"

namespace muster::engine {

// Under an exclusive topology, a follower selects the domain that its leader is in. A gang that
// moves whole gets new pods, so this takes those selectors off its members.
void unpin_followers(Group& root);

}  // namespace muster::engine
