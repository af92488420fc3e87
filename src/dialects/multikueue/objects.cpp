#include "dialects/multikueue/objects.h"

#include <algorithm>

#include "dialects/fields.h"
#include "model/pod.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

// Only a Secret is accepted: the other sources would make Muster read its own files or run a
// plugin.
std::string secret_in(const Value& spec) {
  const Value source = spec["clusterSource"] ? spec["clusterSource"] : spec;
  if (source["clusterProfileRef"])
    throw InputError("clusterProfileRef is not supported; put a kubeconfig in a Secret");
  const Value kubeconfig = source["kubeConfig"];
  if (decode_choice<bool>(kubeconfig, "locationType",
                          {{"", false}, {"Secret", false}, {"Path", true}}))
    throw InputError("locationType: Path is refused; put the kubeconfig in a Secret");
  std::string name = kubeconfig["location"].text();
  if (name.empty()) throw InputError("kubeConfig.location is missing");
  if (name.find('/') != std::string::npos)
    throw InputError("kubeConfig.location must be the name of a Secret in Muster's namespace");
  return name;
}

}  // namespace

MultiKueueCluster decode_multikueue_cluster(const Value& object) {
  MultiKueueCluster worker{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(worker.error, [&] {
    worker.conditions = Conditions(object["status"]);
    worker.secret = secret_in(object["spec"]);
  });
  capture_error(worker.metadata_error, [&] {
    worker.labels = decode_labels(object["metadata"]["labels"]);
    const Value annotations = object["metadata"]["annotations"];
    worker.is_unreachable = annotations["muster.dev/unreachable"].boolean().value_or(false);
    if (const Value price = annotations["muster.dev/price"]) worker.price = decode_number(price, 0);
  });
  worker.labels.set(kNamespaceNameLabel, worker.metadata.name);
  return worker;
}

MultiKueueConfig decode_multikueue_config(const Value& object) {
  MultiKueueConfig list{.metadata = decode_metadata(object, ResourceScope::Cluster)};
  capture_error(list.error, [&] {
    for (std::string& name : object["spec"]["clusters"].texts()) {
      if (std::ranges::count(list.clusters, name) == 0) list.clusters.push_back(std::move(name));
    }
    if (list.clusters.empty()) throw InputError("it lists no clusters");
  });
  return list;
}

}  // namespace muster::dialects
