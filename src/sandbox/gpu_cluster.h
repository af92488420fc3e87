#pragma once

#include "net/client.h"

namespace muster::sandbox {

// Nodes are named b0-r1-n2, and labelled example.com/block=b0, example.com/rack=r1 and pool=gpu.
struct GpuCluster {
  int blocks = 2;
  int racks_per_block = 2;
  int nodes_per_rack = 4;
  int gpus_per_node = 8;
};

// Creates the nodes, the Topology `network` and the ResourceFlavor `gpu`. Throws net::ApiError.
void create_gpu_cluster(net::Client& client, const GpuCluster& cluster);

}  // namespace muster::sandbox
