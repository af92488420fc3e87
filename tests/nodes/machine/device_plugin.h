#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nodes/machine/grpc_socket.h"

namespace muster::test {

// Offers one resource, by the kubelet's deviceplugin/v1beta1/api.proto.
class DevicePlugin {
 public:
  struct Device {
    std::string name;
    bool is_healthy = true;
  };

  struct Offer {
    std::string resource;
    std::string variable;  // in which a container finds what it was given
    std::function<std::vector<Device>()> list;
    // Takes the devices that the kubelet chose, and gives the variable's value or throws.
    std::function<std::string(const std::vector<std::string>&)> allocate;
  };

  explicit DevicePlugin(Offer offer) : offer_(std::move(offer)) {}

  // To be called often: a kubelet that starts removes the socket, and expects a new registration.
  void keep_registered();

 private:
  GrpcMethods methods() const;
  std::string list_devices() const;
  std::string allocate(const std::string& request) const;

  Offer offer_;
  bool is_registered_ = false;
  std::optional<GrpcSocket> socket_;
};

// Made-up GPUs as nvidia.com/gpu. A container finds the names of its own in $GPUS. A GPU is
// unhealthy while that folder has a file of its name.
DevicePlugin::Offer offer_whole_gpus(std::filesystem::path unhealthy);

}  // namespace muster::test
