#include "nodes/machine/device_plugin.h"

#include <algorithm>

#include <fmt/format.h>

#include "nodes/machine/layout.h"

namespace muster::test {
namespace {

std::string allocate(const std::string& request) {
  std::string response;
  for (const std::string& container : decode_fields(request, 1)) {
    std::vector<std::string> gpus = decode_fields(container, 1);
    std::ranges::sort(gpus);
    const std::string variable =
        encode_field(1, "GPUS") + encode_field(2, fmt::to_string(fmt::join(gpus, " ")));
    response += encode_field(1, encode_field(1, variable));
  }
  return response;
}

}  // namespace

void DevicePlugin::keep_registered() {
  const std::filesystem::path folder = "/var/lib/kubelet/device-plugins";
  const std::string endpoint = "gpus.sock";
  if (!socket_ || !std::filesystem::exists(folder / endpoint)) {
    is_registered_ = false;
    socket_.emplace(folder / endpoint,
                    GrpcMethods{.unary = {{"/v1beta1.DevicePlugin/GetDevicePluginOptions",
                                           [](const std::string&) { return std::string(); }},
                                          {"/v1beta1.DevicePlugin/Allocate", allocate}},
                                .streams = {{"/v1beta1.DevicePlugin/ListAndWatch",
                                             [this] { return list_devices(); }}}});
  }
  if (is_registered_) return;
  is_registered_ = call_grpc(
      folder / "kubelet.sock", "/v1beta1.Registration/Register",
      encode_field(1, "v1beta1") + encode_field(2, endpoint) + encode_field(3, "nvidia.com/gpu"));
}

std::string DevicePlugin::list_devices() const {
  std::string devices;
  for (int index = 0; index < kPluginGpus; ++index) {
    const std::string name = fmt::format("gpu{}", index);
    const char* health = std::filesystem::exists(unhealthy_ / name) ? "Unhealthy" : "Healthy";
    devices += encode_field(1, encode_field(1, name) + encode_field(2, health));
  }
  return devices;
}

}  // namespace muster::test
