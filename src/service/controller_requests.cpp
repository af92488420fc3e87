#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "dialects/core/node_conditions.h"
#include "dialects/telemetry/policy.h"
#include "dialects/volcano/job_status.h"
#include "formats/editable.h"
#include "service/encoding.h"

namespace muster::service {
namespace {

namespace json = boost::json;

// One step of a JSON patch. The value is JSON.
std::string step(std::string_view op, std::string_view path, std::string_view value) {
  return fmt::format(R"({{"op":"{}","path":"{}","value":{}}})", op, path, value);
}

std::string as_json(std::string_view text) { return json::serialize(json::string_view(text)); }

kube::Request json_patch(std::string path, std::string_view steps) {
  return {"PATCH", std::move(path), fmt::format("[{}]", steps), kube::kJsonPatch};
}

// A merge patch would keep the entries that the new status lacks.
kube::Request replace_status(const std::string& path, const std::string& condition,
                             std::string_view status) {
  return json_patch(path + "/status", condition + ',' + step("add", "/status", status));
}

}  // namespace

Requests encode(const controllers::SetJobStatus& change, const WriteContext& /*signature*/) {
  return {replace_status(
      path_of("/apis/batch.volcano.sh/v1alpha1", "jobs", change.object),
      step("replace", "/metadata/resourceVersion", as_json(change.object.resource_version)),
      encode_status(*change.job, change.status, change.object.created))};
}

Requests encode(const controllers::FailPod& failure, const WriteContext& /*signature*/) {
  const json::object status = {
      {"phase", "Failed"}, {"reason", "ApplicationRejected"}, {"message", failure.message}};
  return {merge_patch(path_of("/api/v1", "pods", failure.object) + "/status",
                      {{"metadata", at_version(failure.object)}, {"status", status}})};
}

Requests encode(const controllers::LabelNode& change, const WriteContext& /*signature*/) {
  json::object labels;
  std::vector<std::string> keys;
  for (const std::string& key : change.removed) labels[key] = nullptr;
  for (const auto& [key, value] : change.labels) {
    labels[key] = value;
    keys.push_back(key);
  }
  json::object annotations = {{dialects::kPolicyLabelsAnnotation, nullptr}};
  if (!keys.empty())
    annotations[dialects::kPolicyLabelsAnnotation] = fmt::format("{}", fmt::join(keys, ","));
  return {merge_patch(path_of("/api/v1", "nodes", change.object),
                      {{"metadata", {{"labels", labels}, {"annotations", annotations}}}})};
}

Requests encode(const controllers::SetNodeAside& mark, const WriteContext& /*signature*/) {
  json::object annotations = {{dialects::kSetAsideAnnotation, nullptr}};
  if (mark.until) annotations[dialects::kSetAsideAnnotation] = format_time(*mark.until);
  return {merge_patch(path_of("/api/v1", "nodes", mark.object),
                      {{"metadata", json::object{{"annotations", std::move(annotations)}}}})};
}

Requests encode(const controllers::GenericWrite& generic_write, const WriteContext& /*signature*/) {
  using enum controllers::GenericWrite::Verb;
  const std::string path =
      path_of((generic_write.api_version == "v1" ? "/api/" : "/apis/") + generic_write.api_version,
              generic_write.plural, generic_write.object);
  if (generic_write.verb == Create)
    return {{"POST", path.substr(0, path.rfind('/')), generic_write.json}};
  if (generic_write.verb == Apply)
    return {apply_object(path, formats::parse_editable(generic_write.json).as_object())};
  if (generic_write.verb == SetStatus)
    return {replace_status(path, step("test", "/metadata/uid", as_json(generic_write.object.uid)),
                           generic_write.json)};
  if (generic_write.verb == Delete) {
    const json::object options = {
        {"preconditions", json::object{{"uid", generic_write.object.uid}}},
        {"propagationPolicy", "Background"}};
    return {{"DELETE", path, json::serialize(options)}};
  }
  std::string steps = step("test", "/metadata/ownerReferences/0/uid", as_json(generic_write.owner));
  if (!generic_write.field.empty())
    steps += ',' + step("add", '/' + generic_write.field, generic_write.json);
  return {json_patch(path, steps)};
}

Requests encode(const controllers::WorkerWrite& write, const WriteContext& /*signature*/) {
  using enum controllers::WorkerWrite::Verb;
  const std::string path = path_at(write.endpoint, write.object);
  const std::string collection = path.substr(0, path.rfind('/'));
  if (write.verb == RequestBid)
    return {
        {"POST", collection + "?dryRun=All", write.json, kube::kJson, std::chrono::seconds(10)}};
  if (write.verb == Create) return {{"POST", collection, write.json}};
  json::object preconditions = at_version(write.object);
  if (write.verb == Delete) preconditions.erase("resourceVersion");
  return {{"DELETE", path,
           json::serialize(json::object{{"preconditions", std::move(preconditions)},
                                        {"propagationPolicy", "Foreground"}})}};
}

Requests encode(const controllers::MirrorStatus& change, const WriteContext& /*signature*/) {
  return {replace_status(path_at(change.endpoint, change.object),
                         step("test", "/metadata/uid", as_json(change.object.uid)), change.json)};
}

}  // namespace muster::service
