// The writes that create a pod from a template, and that never run it.
#include <algorithm>

#include <boost/json/serialize.hpp>

#include "dialects/frameworks/json_edits.h"
#include "dialects/frameworks/valid_template.h"
#include "dialects/scaling/placeholder.h"
#include "live/encoding.h"

namespace muster::live {
namespace {

namespace json = boost::json;

// A webhook's own limit is 30 s, and new work waits for this answer.
constexpr Duration kDryRunTimeout = std::chrono::seconds(5);

// A disk would be made for each placeholder.
void drop_ephemeral_volumes(json::object& spec) {
  json::array& volumes = dialects::list_in(spec, "volumes");
  const auto is_ephemeral = [](const json::value& volume) {
    return volume.is_object() && volume.get_object().contains("ephemeral");
  };
  volumes.erase(std::ranges::remove_if(volumes, is_ephemeral).begin(), volumes.end());
}

// The work must not run without quota, even if a webhook gives a placeholder a real scheduler.
void drop_commands(json::object& spec) {
  for (const char* key : {"initContainers", "containers"}) {
    for (json::value& item : dialects::list_in(spec, key)) {
      json::object& container = dialects::mapping_at(item, {});
      container["command"] = json::array(1, "true");
      container.erase("args");
    }
  }
}

kube::Request create_pod(const dialects::Metadata& name, json::value pod) {
  dialects::complete_template(pod);
  pod.as_object().insert({{"apiVersion", "v1"}, {"kind", "Pod"}});
  const std::string path = path_of("/api/v1", "pods", name);
  return {"POST", path.substr(0, path.rfind('/')), json::serialize(pod)};
}

}  // namespace

Requests encode(const control::DryRunPod& dry_run, const Signature& /*signature*/) {
  json::object pod = parse_source(dry_run.pods);
  pod["metadata"].as_object()["generateName"] = dry_run.object.name + '-';
  pod["metadata"].as_object()["labels"] = dialects::mapping_of(dry_run.pods.labels);
  kube::Request request = create_pod(dry_run.object, std::move(pod));
  request.path += "?dryRun=All";
  request.timeout = kDryRunTimeout;
  return {std::move(request)};
}

Requests encode(const control::CreatePlaceholder& create, const Signature& /*signature*/) {
  json::object pod = edited_source(create.pods, create.edits);
  json::object labels = {{dialects::kPlaceholderLabel, "true"}};
  for (const auto& [key, value] : create.pods.labels) {
    if (!key.starts_with("kueue.x-k8s.io/")) labels[key] = value;
  }
  json::object& metadata = pod["metadata"].as_object();
  metadata["name"] = create.object.name;
  metadata["labels"] = std::move(labels);
  metadata["ownerReferences"].emplace_array().push_back(
      json::object{{"apiVersion", create.owner_api_version},
                   {"kind", create.owner.kind},
                   {"name", create.owner.name},
                   {"uid", create.owner.uid},
                   {"controller", create.is_controlled}});

  json::object& spec = pod["spec"].as_object();
  spec["schedulerName"] = dialects::kPlaceholderScheduler;
  spec["restartPolicy"] = "Never";
  for (const char* key : {"nodeName", "schedulingGroup", "workloadRef"}) spec.erase(key);
  drop_ephemeral_volumes(spec);
  drop_commands(spec);
  return {create_pod(create.object, std::move(pod))};
}

}  // namespace muster::live
