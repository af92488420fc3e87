#pragma once

#include "nodes/cluster/real_cluster.h"

// A real cluster takes many seconds to start, so the tests of a suite use one in turn.
namespace muster::test {

// For SetUp. Skips the test, saying why, where no node can run. Under CI a program that is missing
// fails it instead, but a host that could never run a node does not.
void skip_without_real_nodes();

// The last test's cluster, restored, if it has these options. Otherwise a new one.
RealCluster& take_real_cluster(const RealClusterOptions& options);

// For TearDown. If the test has failed, prints the state of the cluster and ends it.
void return_real_cluster();

// For TearDownTestSuite.
void stop_real_cluster();

}  // namespace muster::test
