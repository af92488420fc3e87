#include "nodes/machine/vgpu_plugin.h"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "clients/http/client.h"
#include "nodes/machine/layout.h"
#include "support/object.h"
#include "tools/sandbox/vgpu_plugin.h"

namespace muster::test {
namespace {

std::vector<DevicePlugin::Device> list_vgpus() {
  std::vector<DevicePlugin::Device> devices(size_t{kPluginGpus} * sandbox::kSharersPerCard);
  for (int index = 0; DevicePlugin::Device& device : devices)
    device.name = fmt::format("vgpu{}", index++);
  return devices;
}

std::string allocate_shares(const std::string& node, http::Client client, size_t count) {
  const Object list(client.require({.path = "/api/v1/pods"}));
  std::vector<sandbox::VgpuPod> pods;
  for (const formats::Value& pod : list["items"].items()) pods.emplace_back(pod);
  const auto allocation = sandbox::allocate_vgpus(std::move(pods), node, count);
  if (!allocation) throw std::runtime_error("no pod has that many vGPUs left to allocate");
  client.require(sandbox::report_allocation(allocation->pod));
  std::vector<std::string> shares;
  for (const sandbox::VgpuShare& share : allocation->shares)
    shares.push_back(share.card + '=' + share.mebibytes);
  return fmt::to_string(fmt::join(shares, " "));
}

}  // namespace

DevicePlugin::Offer offer_vgpus(std::string node, http::ApiServer server) {
  return {
      sandbox::kVgpuNumber, "VGPUS", list_vgpus,
      [node = std::move(node), server = std::move(server)](const std::vector<std::string>& ids) {
        return allocate_shares(node, http::Client(server), ids.size());
      }};
}

}  // namespace muster::test
