// The writes that mark nodes, and that ask another autoscaler for more.
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/autoscaling/provisioning.h"
#include "service/encoding.h"
#include "service/provisioning_template.h"

namespace muster::service {

namespace json = boost::json;

// It goes to its provider instead.
Requests encode(const controllers::ResizeNodeGroup& /*resize*/, const WriteContext& /*signature*/) {
  return {};
}

// A node's version changes with each heartbeat, so the patch tests only what it counts on.
Requests encode(const controllers::ToggleScaleDownTaint& mark, const WriteContext& context) {
  const auto seconds = context.time.time_since_epoch() / std::chrono::seconds(1);
  const json::object taint = {{"key", dialects::kToBeDeletedTaint},
                              {"value", std::to_string(seconds)},
                              {"effect", "NoSchedule"}};
  json::array patch;
  const auto step = [&](const char* op, const std::string& path, json::value value) {
    patch.push_back(
        json::object{{"op", op}, {"path", "/spec/taints" + path}, {"value", std::move(value)}});
  };
  if (const std::optional<size_t> index = mark.current.leaving_at) {
    step("test", fmt::format("/{}/key", *index), json::string(dialects::kToBeDeletedTaint));
    step("remove", fmt::format("/{}", *index), nullptr);
  } else if (mark.current.has_taints) {
    step("add", "/-", taint);
  } else {
    step("test", "", nullptr);
    step("add", "", json::array(1, taint));
  }
  return {{"PATCH", path_of("/api/v1", "nodes", mark.object), json::serialize(patch),
           kube::kJsonPatch}};
}

// An annotation that somebody else has put there is neither changed nor removed.
Requests encode(const controllers::SetScaleDownDisabled& keep, const WriteContext& /*signature*/) {
  const json::value mark = keep.disabled ? json::value("true") : json::value();
  json::object annotations;
  for (size_t index = 0; index < dialects::kScaleDownAnnotations.size(); ++index) {
    const auto& [is_stated, is_ours] = keep.current.guards[index];
    if (keep.disabled ? is_stated : !is_ours) continue;
    annotations[dialects::kScaleDownAnnotations[index].annotation] = mark;
    annotations[dialects::kScaleDownAnnotations[index].ownership_marker] = mark;
  }
  return {merge_patch(path_of("/api/v1", "nodes", keep.object),
                      {{"metadata", json::object{{"annotations", annotations}}}})};
}

// All attempts share their PodTemplates, which go with the owner.
Requests encode(const controllers::CreateProvisioningRequest& request,
                const WriteContext& /*signature*/) {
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
        apply_object(path_of("/api/v1", "podtemplates", {request.object.ns, shared}),
                     {{"apiVersion", "v1"},
                      {"kind", "PodTemplate"},
                      {"metadata", metadata(shared)},
                      {"template", provisioning_template(edited_source(pods, edits))}}));
    pod_sets.push_back(
        json::object{{"podTemplateRef", json::object{{"name", shared}}}, {"count", count}});
  }
  json::object parameters;
  for (const auto& [key, value] : request.parameters) parameters[key] = value;
  json::object own = metadata(name);
  own["annotations"] =
      json::object{{dialects::kAttemptAnnotation, std::to_string(request.attempt)},
                   {dialects::kFailuresAnnotation, std::to_string(request.failures)}};
  const json::object spec = {{"provisioningClassName", request.provisioning_class},
                             {"parameters", parameters},
                             {"podSets", pod_sets}};
  requests.push_back(apply_object(path_of(fmt::format("/apis/{}", dialects::kProvisioningApi),
                                          "provisioningrequests", request.object),
                                  {{"apiVersion", dialects::kProvisioningApi},
                                   {"kind", "ProvisioningRequest"},
                                   {"metadata", own},
                                   {"spec", spec}}));
  return requests;
}

}  // namespace muster::service
