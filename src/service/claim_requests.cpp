// The writes that give a pod its devices and volumes.

#include <boost/json/serialize.hpp>

#include "dialects/core/storage.h"
#include "dialects/json_edits.h"
#include "service/encoding.h"

namespace muster::service {

namespace json = boost::json;

Requests encode(const controllers::EditResourceClaim& edit, const WriteContext& /*signature*/) {
  using enum controllers::EditResourceClaim::Verb;
  const std::string path = path_of("/apis/resource.k8s.io/v1", "resourceclaims", edit.object);
  json::object metadata = at_version(edit.object);
  if (edit.verb == Protect) {
    metadata["finalizers"] = json::array(edit.finalizers.begin(), edit.finalizers.end());
    return {merge_patch(path, {{"metadata", std::move(metadata)}})};
  }
  json::object status;
  if (edit.verb == Free) status = {{"allocation", nullptr}, {"devices", nullptr}};
  if (edit.allocation)
    status["allocation"] = dialects::copy_of(formats::JsonParser().parse(edit.json));
  json::array& reservers = dialects::list_in(status, "reservedFor");
  for (const auto& [resource, name, uid, group] : edit.claim_consumers)
    reservers.push_back(
        {{"apiGroup", group}, {"resource", resource}, {"name", name}, {"uid", uid}});
  return {merge_patch(path + "/status",
                      {{"metadata", std::move(metadata)}, {"status", std::move(status)}})};
}

Requests encode(const controllers::SetExtendedClaim& name, const WriteContext& /*signature*/) {
  json::value patch = json::object{{"metadata", at_version(name.object)}};
  json::object& status = dialects::mapping_at(patch, {"status", "extendedResourceClaimStatus"});
  status["resourceClaimName"] = name.claim;
  for (const dialects::ExtendedResourceRequest& ask : name.asks) {
    dialects::list_in(status, "requestMappings")
        .push_back({{"containerName", ask.container},
                    {"resourceName", ask.resource},
                    {"requestName", ask.request}});
  }
  if (name.claim.empty())
    dialects::mapping_at(patch, {"status"})["extendedResourceClaimStatus"] = nullptr;
  return {merge_patch(path_of("/api/v1", "pods", name.object) + "/status", patch.as_object())};
}

Requests encode(const controllers::BindVolume& give, const WriteContext& /*signature*/) {
  json::value patch = json::object{{"metadata", at_version(give.object)}};
  dialects::mapping_at(patch, {"metadata", "annotations"})["pv.kubernetes.io/bound-by-controller"] =
      "yes";
  dialects::mapping_at(patch, {"spec", "claimRef"}) = {{"apiVersion", "v1"},
                                                       {"kind", "PersistentVolumeClaim"},
                                                       {"namespace", give.claim.ns},
                                                       {"name", give.claim.name},
                                                       {"uid", give.claim.uid}};
  return {merge_patch(path_of("/api/v1", "persistentvolumes", give.object), patch.as_object())};
}

Requests encode(const controllers::SetSelectedNode& select, const WriteContext& /*signature*/) {
  json::value patch = json::object{{"metadata", at_version(select.object)}};
  dialects::mapping_at(patch, {"metadata", "annotations"})[dialects::kSelectedNodeAnnotation] =
      select.node;
  return {
      merge_patch(path_of("/api/v1", "persistentvolumeclaims", select.object), patch.as_object())};
}

}  // namespace muster::service
