#include "nodes/machine/dra_driver.h"

#include <utility>

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"
#include "support/object.h"

namespace muster::test {
namespace {

constexpr uint32_t kClaimNamespace = 1;
constexpr uint32_t kClaimUid = 2;
constexpr uint32_t kClaimName = 3;

std::string of_claim(const std::string& claim, uint32_t field) {
  return decode_fields(claim, field).at(0);
}

// Both of the driver's methods take a list of claims, and answer with a map by their uids.
std::string for_each_claim(const std::string& request, const auto& answer) {
  std::string response;
  for (const std::string& claim : decode_fields(request, 1)) {
    response += encode_field(
        1, encode_field(1, of_claim(claim, kClaimUid)) + encode_field(2, answer(claim)));
  }
  return response;
}

std::string resource_slice(const std::string& node) {
  std::string devices;
  for (int index = 0; index < kDraGpus; ++index) {
    devices += fmt::format("  - {{name: dra{0}, attributes: {{index: {{int: {0}}}}}}}\n", index);
  }
  return fmt::format(R"(apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {{name: {0}}}
spec:
  driver: {1}
  nodeName: {0}
  pool: {{name: {0}, generation: 1, resourceSliceCount: 1}}
  devices:
{2})",
                     node, kDraDriver, devices);
}

}  // namespace

DraDriver::DraDriver(std::string node, http::ApiServer server, std::filesystem::path prepared)
    : node_(std::move(node)),
      server_(std::move(server)),
      client_(server_, /*retries=*/0),
      prepared_(std::move(prepared)),
      socket_("/var/lib/kubelet/plugins_registry/gpus.sock", methods()) {}

void DraDriver::keep_published() {
  const std::string slices = "/apis/resource.k8s.io/v1/resourceslices";
  if (!is_registered_ || client_.call({.path = slices + '/' + node_}).status != 404) return;
  const kube::Response response =
      client_.call({"POST", slices, resource_slice(node_), "application/yaml"});
  if (!response.ok()) fmt::print(stderr, "No ResourceSlice: {}\n", kube::describe(response));
}

GrpcMethods DraDriver::methods() {
  const std::string registration = "/pluginregistration.Registration/";
  const std::string plugin = "/k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/";
  GrpcMethods methods;
  // With no endpoint named, the kubelet calls the driver on this same socket.
  methods.unary[registration + "GetInfo"] = [](const std::string&) {
    return encode_field(1, "DRAPlugin") + encode_field(2, kDraDriver) +
           encode_field(4, "v1.DRAPlugin");
  };
  methods.unary[registration + "NotifyRegistrationStatus"] = [this](const std::string& status) {
    protozero::pbf_reader reader(status);
    is_registered_ = reader.next(1) && reader.get_bool();
    return std::string();
  };
  methods.unary[plugin + "NodePrepareResources"] = [this](const std::string& request) {
    return for_each_claim(request, [this](const std::string& claim) { return prepare(claim); });
  };
  methods.unary[plugin + "NodeUnprepareResources"] = [this](const std::string& request) {
    return for_each_claim(request, [this](const std::string& claim) { return unprepare(claim); });
  };
  return methods;
}

std::string DraDriver::prepare(const std::string& claim) const {
  const auto error = [](const std::string& message) { return encode_field(2, message); };
  const kube::Response response = http::Client(server_).call(
      {.path = fmt::format("/apis/resource.k8s.io/v1/namespaces/{}/resourceclaims/{}",
                           of_claim(claim, kClaimNamespace), of_claim(claim, kClaimName))});
  if (!response.ok()) return error(kube::describe(response));

  const Object object(response.body);
  std::string devices;
  std::string names;
  for (const formats::Value& result :
       object["status"]["allocation"]["devices"]["results"].items()) {
    if (result["driver"].text() != kDraDriver) continue;
    if (result["pool"].text() != node_) return error("the device is on " + result["pool"].text());
    devices += encode_field(1, encode_field(2, node_) + encode_field(3, result["device"].text()));
    names += result["device"].text() + '\n';
  }
  write_text(prepared_ / of_claim(claim, kClaimUid), names);
  const std::filesystem::path of_pods = kClaimsOfPods;
  std::filesystem::create_directories(of_pods);
  for (const formats::Value& user : object["status"]["reservedFor"].items())
    write_text(of_pods / user["uid"].text(), names);
  return devices;
}

std::string DraDriver::unprepare(const std::string& claim) const {
  std::filesystem::remove(prepared_ / of_claim(claim, kClaimUid));
  return {};
}

}  // namespace muster::test
