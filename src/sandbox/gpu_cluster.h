#pragma once

#include "dialects/gpu_cluster.h"
#include "net/client.h"

namespace muster::sandbox {

using dialects::GpuCluster;

// Creates the nodes, the Topology `network` and the ResourceFlavor `gpu`. Throws net::ApiError.
void create_gpu_cluster(net::Client& client, const GpuCluster& cluster);

}  // namespace muster::sandbox
