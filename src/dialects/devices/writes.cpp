#include "dialects/devices/writes.h"

#include <utility>

#include "dialects/json_edits.h"
#include "dialects/request_builders.h"
#include "formats/value.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

std::string resource_claim_path(const ObjectMeta& claim) {
  return path_of("resource.k8s.io/v1", "resourceclaims", claim);
}

}  // namespace

Requests encode(const CreateResourceClaim& create, const WriteContext& /*context*/) {
  return {create_request(resource_claim_path(create.object), create.manifest)};
}

Requests encode(const EditResourceClaim& edit, const WriteContext& /*context*/) {
  using enum EditResourceClaim::Verb;
  const std::string path = resource_claim_path(edit.object);
  json::object metadata = at_version(edit.object);
  if (edit.verb == Protect) {
    metadata["finalizers"] = json::array(edit.finalizers.begin(), edit.finalizers.end());
    return {merge_patch(path, {{"metadata", std::move(metadata)}})};
  }
  json::object status;
  if (edit.verb == Free) status = {{"allocation", nullptr}, {"devices", nullptr}};
  if (edit.allocation) status["allocation"] = copy_of(formats::JsonParser().parse(edit.json));
  json::array& consumers = list_in(status, "reservedFor");
  for (const auto& [resource, name, uid, group] : edit.consumers)
    consumers.push_back(
        {{"apiGroup", group}, {"resource", resource}, {"name", name}, {"uid", uid}});
  return {merge_patch(path + "/status",
                      {{"metadata", std::move(metadata)}, {"status", std::move(status)}})};
}

Requests encode(const SetExtendedClaim& change, const WriteContext& /*context*/) {
  json::value patch = json::object{{"metadata", at_version(change.object)}};
  json::object& status = mapping_at(patch, {"status", "extendedResourceClaimStatus"});
  status["resourceClaimName"] = change.claim;
  for (const ExtendedResourceRequest& request : change.asks) {
    list_in(status, "requestMappings")
        .push_back({{"containerName", request.container},
                    {"resourceName", request.resource},
                    {"requestName", request.request}});
  }
  if (change.claim.empty()) mapping_at(patch, {"status"})["extendedResourceClaimStatus"] = nullptr;
  return {merge_patch(path_of("v1", "pods", change.object) + "/status", patch.as_object())};
}

}  // namespace muster::dialects
