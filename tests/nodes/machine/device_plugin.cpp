#include "nodes/machine/device_plugin.h"

#include <algorithm>

#include <fmt/format.h>

#include "nodes/machine/layout.h"

namespace muster::test {

void DevicePlugin::keep_registered() {
  const std::filesystem::path folder = "/var/lib/kubelet/device-plugins";
  const std::string endpoint = offer_.variable + ".sock";
  if (!socket_ || !std::filesystem::exists(folder / endpoint)) {
    is_registered_ = false;
    socket_.emplace(folder / endpoint, methods());
  }
  if (is_registered_) return;
  is_registered_ = call_grpc(
      folder / "kubelet.sock", "/v1beta1.Registration/Register",
      encode_field(1, "v1beta1") + encode_field(2, endpoint) + encode_field(3, offer_.resource));
}

GrpcMethods DevicePlugin::methods() const {
  const std::string plugin = "/v1beta1.DevicePlugin/";
  GrpcMethods methods;
  methods.unary[plugin + "GetDevicePluginOptions"] = [](const std::string&) {
    return std::string();
  };
  methods.unary[plugin + "Allocate"] = [this](const std::string& request) {
    return allocate(request);
  };
  methods.streams[plugin + "ListAndWatch"] = [this] { return list_devices(); };
  return methods;
}

std::string DevicePlugin::list_devices() const {
  std::string devices;
  for (const auto& [name, is_healthy] : offer_.list()) {
    devices += encode_field(
        1, encode_field(1, name) + encode_field(2, is_healthy ? "Healthy" : "Unhealthy"));
  }
  return devices;
}

std::string DevicePlugin::allocate(const std::string& request) const {
  std::string response;
  for (const std::string& container : decode_fields(request, 1)) {
    std::vector<std::string> devices = decode_fields(container, 1);
    std::ranges::sort(devices);
    const std::string variable =
        encode_field(1, offer_.variable) + encode_field(2, offer_.allocate(devices));
    response += encode_field(1, encode_field(1, variable));
  }
  return response;
}

DevicePlugin::Offer offer_whole_gpus(std::filesystem::path unhealthy) {
  const auto list = [unhealthy = std::move(unhealthy)] {
    std::vector<DevicePlugin::Device> gpus;
    for (int index = 0; index < kPluginGpus; ++index) {
      const std::string name = fmt::format("gpu{}", index);
      gpus.push_back({name, !std::filesystem::exists(unhealthy / name)});
    }
    return gpus;
  };
  return {"nvidia.com/gpu", "GPUS", list, [](const std::vector<std::string>& gpus) {
            return fmt::to_string(fmt::join(gpus, " "));
          }};
}

}  // namespace muster::test
