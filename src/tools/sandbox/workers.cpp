#include "tools/sandbox/workers.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "clients/http/client.h"
#include "formats/documents.h"
#include "tools/sandbox/gpu_cluster.h"

namespace muster::sandbox {
namespace {

// The queue has more quota than any sandbox has nodes, so that only nodes limit its work.
void create_ample_queue(http::Client& client, std::string_view more) {
  constexpr std::string_view kQuota = R"(namespaceSelector: {}, resourceGroups: [{
    coveredResources: [cpu, memory, nvidia.com/gpu],
    flavors: [{name: gpu, resources: [{name: cpu, nominalQuota: 1M}, {name: memory, nominalQuota: 1Pi},
                                      {name: nvidia.com/gpu, nominalQuota: 1M}]}]}])";
  create_queue(client, "fleet", fmt::format("{}, {}", kQuota, more));
}

}  // namespace

void join(const ControlPlane& manager, const ControlPlane& worker, const std::string& name) {
  http::Client there(worker.server());
  create_ample_queue(there, "queueingStrategy: BestEffortFIFO");
  http::Client here(manager.server());
  const boost::json::object secret = {
      {"metadata", boost::json::object{{"name", name}}},
      {"stringData", boost::json::object{{"kubeconfig", formats::read_file(worker.kubeconfig())}}}};
  here.require({"POST", "/api/v1/namespaces/kube-system/secrets", boost::json::serialize(secret)});
  create_in_kueue(here, "multikueueclusters", "MultiKueueCluster", name,
                  fmt::format("clusterSource: {{kubeConfig: {{location: {}}}}}", name));
}

void create_fleet_queue(const ControlPlane& manager, const std::vector<std::string>& workers) {
  http::Client client(manager.server());
  create_in_kueue(client, "multikueueconfigs", "MultiKueueConfig", "fleet",
                  fmt::format("clusters: [{}]", fmt::join(workers, ", ")));
  create_in_kueue(client, "admissionchecks", "AdmissionCheck", "fleet",
                  "controllerName: kueue.x-k8s.io/multikueue, "
                  "parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: fleet}");
  create_ample_queue(client, "admissionChecksStrategy: {admissionChecks: [{name: fleet}]}");
}

}  // namespace muster::sandbox
