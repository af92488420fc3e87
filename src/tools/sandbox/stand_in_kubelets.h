#pragma once

#include <atomic>
#include <thread>

#include "clients/http/api_server.h"

namespace muster::sandbox {

// Stands in for the kubelet of every node, on a thread of its own.
//
// A bound pod starts at once, or is rejected when its node lacks room. It runs until it is deleted,
// and then ends before it goes. A pod whose node is dead or does not exist is left alone. The
// annotations of a ContainerScript, on the pod or on its Job, change what its containers do. A node
// that has a register of cards also has a stand-in for Volcano's vGPU plugin.
class StandInKubelets {
 public:
  explicit StandInKubelets(http::ApiServer server);

  // How many pods were bound to a node that had no room for them.
  int rejections() const { return rejections_; }

 private:
  std::atomic<int> rejections_ = 0;
  std::jthread thread_;
};

}  // namespace muster::sandbox
