#pragma once

#include <thread>

#include "clients/http/api_server.h"
#include "clients/http/client.h"
#include "tools/sandbox/gpu_cluster.h"

namespace muster::sandbox {

// Stands in for Cluster API and a cloud, on a thread of its own.
//
// It keeps as many Machines as a MachineDeployment, MachineSet or MachinePool asks for, and removes
// the marked ones first. A Machine gets its node after muster.dev/boot-time, or fails if its group
// has muster.dev/stock of them already.
class MachineController {
 public:
  // Creates CRDs that take any content. Throws std::runtime_error.
  MachineController(const http::ApiServer& server, bool shares_gpus);

 private:
  std::jthread thread_;
};

// Creates the MachineDeployments `spot` and `on-demand`, of nodes like the cluster's. Each is one
// rack.
void create_node_groups(http::Client& client, const GpuCluster& cluster);

}  // namespace muster::sandbox
