#pragma once

#include "clients/http/client.h"
#include "dialects/muster/gpu_cluster.h"

namespace muster::sandbox {

using dialects::GpuCluster;

// Adds to a node's manifest what Volcano's vGPU plugin publishes for its GPUs.
std::string with_shared_gpus(const std::string& node);

// Creates the nodes, the Topology `network` and the ResourceFlavor `gpu`. Throws http::ApiError.
void create_gpu_cluster(http::Client& client, const GpuCluster& cluster, bool shares_gpus = false);

// Creates one of Kueue's objects. `spec` holds the entries of a mapping in YAML's flow style.
void create_in_kueue(http::Client& client, std::string_view collection, std::string_view kind,
                     std::string_view name, std::string_view spec);
// Creates a ClusterQueue, and a LocalQueue of the same name in the namespace `default`.
void create_queue(http::Client& client, std::string_view name, std::string_view spec);

}  // namespace muster::sandbox
