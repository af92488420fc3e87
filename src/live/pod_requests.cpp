// The writes that create a pod from a template, and that never run it.
#include <algorithm>
#include <set>

#include <boost/json/serialize.hpp>

#include "dialects/frameworks/json_edits.h"
#include "dialects/scaling/placeholder.h"
#include "live/encoding.h"

namespace muster::live {
namespace {

namespace json = boost::json;

// A webhook's own limit is 30 s, and new work waits for this answer.
constexpr Duration kDryRunTimeout = std::chrono::seconds(5);

const json::value* field_of(const json::value& item, std::string_view key) {
  return item.is_object() ? item.get_object().if_contains(key) : nullptr;
}

template <typename Test>
void erase_items(json::object& parent, std::string_view key, const Test& test) {
  json::value* list = parent.if_contains(key);
  if (!list || !list->is_array()) return;
  json::array& items = list->get_array();
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

template <typename Visit>
void for_each_container(json::object& spec, const Visit& visit) {
  for (const char* key : {"initContainers", "containers"}) {
    for (json::value& container : dialects::list_in(spec, key))
      visit(dialects::mapping_at(container, {}));
  }
}

// A controller may add the volumes that its template mounts, as a StatefulSet's does.
void drop_mounts_without_volumes(json::object& spec) {
  const json::array volumes = dialects::list_in(spec, "volumes");
  const auto has_no_volume = [&](const json::value& mount) {
    const json::value* wanted = field_of(mount, "name");
    return !wanted || std::ranges::none_of(volumes, [&](const json::value& volume) {
      return field_of(volume, "name") && *field_of(volume, "name") == *wanted;
    });
  };
  for_each_container(spec, [&](json::object& container) {
    erase_items(container, "volumeMounts", has_no_volume);
    erase_items(container, "volumeDevices", has_no_volume);
  });
}

kube::Request create_pod(const dialects::Metadata& name, json::object pod) {
  pod["apiVersion"] = "v1";
  pod["kind"] = "Pod";
  drop_mounts_without_volumes(dialects::mapping_at(pod["spec"], {}));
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
  // A disk would be made for each.
  erase_items(spec, "volumes",
              [](const json::value& volume) { return field_of(volume, "ephemeral") != nullptr; });
  // The work must not run without quota, even if a webhook gives the pod a real scheduler.
  for_each_container(spec, [](json::object& container) {
    container["command"] = json::array(1, "true");
    container.erase("args");
  });
  return {create_pod(create.object, std::move(pod))};
}

}  // namespace muster::live
