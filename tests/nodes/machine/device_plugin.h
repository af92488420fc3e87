#pragma once

#include <filesystem>
#include <optional>

#include "nodes/machine/grpc_socket.h"

namespace muster::test {

// Offers made-up GPUs as nvidia.com/gpu, by the kubelet's deviceplugin/v1beta1/api.proto. A
// container finds the names of its own in $GPUS.
class DevicePlugin {
 public:
  // A GPU is unhealthy while that folder has a file of its name.
  explicit DevicePlugin(std::filesystem::path unhealthy) : unhealthy_(std::move(unhealthy)) {}

  // To be called often: a kubelet that starts removes the socket, and expects a new registration.
  void keep_registered();

 private:
  std::string list_devices() const;

  std::filesystem::path unhealthy_;
  bool is_registered_ = false;
  std::optional<GrpcSocket> socket_;
};

}  // namespace muster::test
