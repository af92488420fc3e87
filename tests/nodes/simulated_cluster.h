#pragma once

#include <memory>

#include "nodes/any_cluster.h"

namespace muster::test {

// The simulator's kubelets and Job controller, on a virtual clock.
std::unique_ptr<AnyCluster> make_simulated_cluster();

}  // namespace muster::test
