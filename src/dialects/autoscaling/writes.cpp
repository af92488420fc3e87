#include "dialects/autoscaling/writes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/autoscaling/placeholder.h"
#include "dialects/autoscaling/provisioning.h"
#include "dialects/autoscaling/provisioning_template.h"
#include "dialects/core/template_encoding.h"
#include "dialects/json_edits.h"
#include "dialects/request_builders.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

std::string provisioning_request_path(const ObjectMeta& request) {
  return path_of(kProvisioningApi, "provisioningrequests", request);
}

void keep_groups_apart(const CreatePlaceholder& create, json::object& pod) {
  if (create.apart_by.empty()) return;
  mapping_at(pod["metadata"], {"labels"})[kPlaceholderGroupLabel] = create.group;
  const json::array others = {
      json::object{{"key", kPlaceholderGroupLabel},
                   {"operator", "NotIn"},
                   {"values", json::array(1, json::string(create.group))}},
      json::object{{"key", kPlaceholderGroupLabel}, {"operator", "Exists"}},
      json::object{{"key", kPlaceholderLabel},
                   {"operator", "In"},
                   {"values", json::array(1, json::string(create.workload))}}};
  json::array& terms = list_in(mapping_at(pod["spec"], {"affinity", "podAntiAffinity"}),
                               "requiredDuringSchedulingIgnoredDuringExecution");
  for (const std::string& label : create.apart_by) {
    terms.push_back(json::object{{"topologyKey", label},
                                 {"labelSelector", json::object{{"matchExpressions", others}}}});
  }
}

// Otherwise a disk would be provisioned for each placeholder.
void drop_ephemeral_volumes(json::object& spec) {
  json::array& volumes = list_in(spec, "volumes");
  const auto is_ephemeral = [](const json::value& volume) {
    return volume.is_object() && volume.get_object().contains("ephemeral");
  };
  volumes.erase(std::ranges::remove_if(volumes, is_ephemeral).begin(), volumes.end());
}

// The work must not run without quota, even if a webhook gives a placeholder a real scheduler.
void drop_commands(json::object& spec) {
  for (const char* key : {"initContainers", "containers"}) {
    for (json::value& item : list_in(spec, key)) {
      json::object& container = mapping_at(item, {});
      container["command"] = json::array(1, "true");
      container.erase("args");
    }
  }
}

}  // namespace

Requests encode(const ResizeNodeGroup& /*resize*/, const WriteContext& /*context*/) { return {}; }

Requests encode(const ToggleScaleDownTaint& toggle, const WriteContext& context) {
  const auto seconds = context.time.time_since_epoch() / std::chrono::seconds(1);
  const json::object taint = {
      {"key", kToBeDeletedTaint}, {"value", std::to_string(seconds)}, {"effect", "NoSchedule"}};
  json::array patch;
  const auto step = [&](const char* op, const std::string& path, json::value value) {
    patch.push_back(
        json::object{{"op", op}, {"path", "/spec/taints" + path}, {"value", std::move(value)}});
  };
  if (const std::optional<size_t> index = toggle.current.leaving_at) {
    step("test", fmt::format("/{}/key", *index), json::string(kToBeDeletedTaint));
    step("remove", fmt::format("/{}", *index), nullptr);
  } else if (toggle.current.has_taints) {
    step("add", "/-", taint);
  } else {
    step("test", "", nullptr);
    step("add", "", json::array(1, taint));
  }
  return {
      {"PATCH", path_of("v1", "nodes", toggle.object), json::serialize(patch), kube::kJsonPatch}};
}

Requests encode(const SetScaleDownDisabled& change, const WriteContext& /*context*/) {
  const json::value mark = change.disabled ? json::value("true") : json::value();
  json::object annotations;
  for (size_t index = 0; index < kScaleDownAnnotations.size(); ++index) {
    const auto& [is_stated, is_ours] = change.current.guards[index];
    if (change.disabled ? is_stated : !is_ours) continue;
    annotations[kScaleDownAnnotations[index].annotation] = mark;
    annotations[kScaleDownAnnotations[index].ownership_marker] = mark;
  }
  return {merge_patch(path_of("v1", "nodes", change.object),
                      {{"metadata", json::object{{"annotations", annotations}}}})};
}

Requests encode(const CreateProvisioningRequest& request, const WriteContext& /*context*/) {
  const auto& [kind, owner_name, uid] = request.owner;
  const json::object owner = {{"apiVersion", request.owner_api_version},
                              {"kind", kind},
                              {"name", owner_name},
                              {"uid", uid}};
  const auto metadata = [&](const std::string& name) {
    return json::object{{"name", name}, {"ownerReferences", json::array(1, owner)}};
  };
  const std::string& name = request.object.name;
  Requests requests;
  json::array pod_sets;
  for (const auto& [count, pods, edits] : request.pod_sets) {
    const std::string shared =
        fmt::format("{}-set{}", name.substr(0, name.rfind('-')), pod_sets.size());
    requests.push_back(
        apply_request(path_of("v1", "podtemplates", {request.object.ns, shared}),
                      {{"apiVersion", "v1"},
                       {"kind", "PodTemplate"},
                       {"metadata", metadata(shared)},
                       {"template", provisioning_template(edited_source(pods, edits))}}));
    pod_sets.push_back(
        json::object{{"podTemplateRef", json::object{{"name", shared}}}, {"count", count}});
  }
  json::object own = metadata(name);
  own["annotations"] = json::object{{kAttemptAnnotation, std::to_string(request.attempt)},
                                    {kFailuresAnnotation, std::to_string(request.failures)}};
  const json::object spec = {{"provisioningClassName", request.provisioning_class},
                             {"parameters", mapping_of(request.parameters)},
                             {"podSets", pod_sets}};
  requests.push_back(
      apply_request(provisioning_request_path(request.object), {{"apiVersion", kProvisioningApi},
                                                                {"kind", "ProvisioningRequest"},
                                                                {"metadata", own},
                                                                {"spec", spec}}));
  return requests;
}

Requests encode(const DeleteProvisioningRequest& deletion, const WriteContext& /*context*/) {
  return {delete_in_background(provisioning_request_path(deletion.object), deletion.object)};
}

Requests encode(const CreatePlaceholder& create, const WriteContext& /*context*/) {
  json::object pod = edited_source(create.pods, create.edits);
  json::object labels = {{kPlaceholderLabel, create.workload}};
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
  spec["schedulerName"] = kPlaceholderScheduler;
  spec["restartPolicy"] = "Never";
  for (const char* key : {"nodeName", "schedulingGroup", "workloadRef"}) spec.erase(key);
  drop_ephemeral_volumes(spec);
  drop_commands(spec);
  return {create_pod_request(create.object, std::move(pod))};
}

}  // namespace muster::dialects
