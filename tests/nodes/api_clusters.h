#pragma once

#include <memory>

#include "nodes/any_cluster.h"

namespace muster::test {

// These are for SetUp. Where the programs cannot run, they skip or fail the test and return null.
std::unique_ptr<AnyCluster> make_real_cluster();
std::unique_ptr<AnyCluster> make_sandbox_cluster();

// Ends the servers and nodes that they keep for the next test.
void stop_api_clusters();

}  // namespace muster::test
