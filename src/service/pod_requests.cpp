// The writes that create a pod from a template, and that never run it.
#include <algorithm>

#include <boost/json/serialize.hpp>

#include "dialects/autoscaling/placeholder.h"
#include "dialects/frameworks/valid_template.h"
#include "dialects/json_edits.h"
#include "service/encoding.h"

namespace muster::service {
namespace {

namespace json = boost::json;

json::array owner_references(const dialects::OwnerReference& owner, const std::string& api_version,
                             bool is_controller) {
  return json::array(1, json::object{{"apiVersion", api_version},
                                     {"kind", owner.kind.substr(0, owner.kind.find('.'))},
                                     {"name", owner.name},
                                     {"uid", owner.uid},
                                     {"controller", is_controller}});
}

// The autoscaler then buys a domain for each group, as the real pods will need.
void keep_groups_apart(const controllers::CreatePlaceholder& create, json::object& pod) {
  if (create.apart_by.empty()) return;
  dialects::mapping_at(pod["metadata"], {"labels"})[dialects::kPlaceholderGroupLabel] =
      create.group;
  const json::array others = {
      json::object{{"key", dialects::kPlaceholderGroupLabel},
                   {"operator", "NotIn"},
                   {"values", json::array(1, json::string(create.group))}},
      json::object{{"key", dialects::kPlaceholderGroupLabel}, {"operator", "Exists"}},
      json::object{{"key", dialects::kPlaceholderLabel},
                   {"operator", "In"},
                   {"values", json::array(1, json::string(create.workload))}}};
  json::array& terms =
      dialects::list_in(dialects::mapping_at(pod["spec"], {"affinity", "podAntiAffinity"}),
                        "requiredDuringSchedulingIgnoredDuringExecution");
  for (const std::string& label : create.apart_by) {
    terms.push_back(json::object{{"topologyKey", label},
                                 {"labelSelector", json::object{{"matchExpressions", others}}}});
  }
}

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

kube::Request create_pod(const dialects::ObjectMeta& name, json::value pod) {
  dialects::complete_template(pod);
  pod.as_object().insert({{"apiVersion", "v1"}, {"kind", "Pod"}});
  const std::string path = path_of("/api/v1", "pods", name);
  return {"POST", path.substr(0, path.rfind('/')), json::serialize(pod)};
}

}  // namespace

Requests encode(const controllers::DryRunPod& dry_run, const WriteContext& /*signature*/) {
  const auto& [pods, owner, owner_api_version, node_selector, timeout] = dry_run.pod;
  json::object pod = parse_source(pods);
  json::object& metadata = pod["metadata"].as_object();
  metadata["generateName"] = dry_run.object.name + '-';
  metadata["labels"] = dialects::mapping_of(pods.labels);
  metadata["ownerReferences"] = owner_references(owner, owner_api_version, true);
  for (const auto& [key, value] : node_selector)
    dialects::mapping_at(pod["spec"], {"nodeSelector"})[key] = value;
  kube::Request request = create_pod(dry_run.object, std::move(pod));
  request.path += "?dryRun=All";
  request.timeout = timeout;
  return {std::move(request)};
}

Requests encode(const controllers::CreatePlaceholder& create, const WriteContext& /*signature*/) {
  json::object pod = edited_source(create.pods, create.edits);
  json::object labels = {{dialects::kPlaceholderLabel, create.workload}};
  for (const auto& [key, value] : create.pods.labels) {
    if (!key.starts_with("kueue.x-k8s.io/")) labels[key] = value;
  }
  json::object& metadata = pod["metadata"].as_object();
  metadata["name"] = create.object.name;
  metadata["labels"] = std::move(labels);
  metadata["ownerReferences"] =
      owner_references(create.owner, create.owner_api_version, create.is_controlled);
  keep_groups_apart(create, pod);

  json::object& spec = pod["spec"].as_object();
  spec["schedulerName"] = dialects::kPlaceholderScheduler;
  spec["restartPolicy"] = "Never";
  for (const char* key : {"nodeName", "schedulingGroup", "workloadRef"}) spec.erase(key);
  drop_ephemeral_volumes(spec);
  drop_commands(spec);
  return {create_pod(create.object, std::move(pod))};
}

}  // namespace muster::service
