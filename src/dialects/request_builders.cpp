#include "dialects/request_builders.h"

#include <utility>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace muster::dialects {

namespace json = boost::json;

std::string path_of(std::string_view api_version, std::string_view plural,
                    const ObjectMeta& object) {
  const std::string_view root = api_version == "v1" ? "/api" : "/apis";
  const std::string ns = object.ns.empty() ? "" : "/namespaces/" + kube::escape(object.ns);
  return fmt::format("{}/{}{}/{}/{}", root, api_version, ns, plural, kube::escape(object.name));
}

std::string path_at(const ApiEndpoint& endpoint, const ObjectMeta& object) {
  return path_of(endpoint.api_version(), endpoint.api->plural, object);
}

json::object same_uid(const ObjectMeta& object) { return {{"uid", object.uid}}; }

json::object at_version(const ObjectMeta& object) {
  return {{"uid", object.uid}, {"resourceVersion", object.resource_version}};
}

json::array encode_conditions(const Conditions& conditions) {
  json::array list;
  for (const auto& [type, holds, reason, message, since] : conditions) {
    list.push_back({{"type", type},
                    {"status", holds ? "True" : "False"},
                    {"reason", reason},
                    {"message", message},
                    {"lastTransitionTime", format_time(since)}});
  }
  return list;
}

kube::Request create_request(const std::string& path, std::string manifest) {
  return {"POST", path.substr(0, path.rfind('/')), std::move(manifest)};
}

kube::Request apply_request(const std::string& path, const json::object& object) {
  return {"PATCH", path + "?fieldManager=muster&force=true", json::serialize(object),
          "application/apply-patch+yaml"};
}

kube::Request merge_patch(std::string path, const json::object& patch) {
  return {"PATCH", std::move(path), json::serialize(patch), kube::kMergePatch};
}

kube::Request delete_request(std::string path, const json::object& options) {
  return {"DELETE", std::move(path), json::serialize(options)};
}

kube::Request delete_in_background(std::string path, const ObjectMeta& object) {
  return delete_request(std::move(path),
                        {{"preconditions", same_uid(object)}, {"propagationPolicy", "Background"}});
}

std::string patch_operation(std::string_view op, std::string_view pointer, std::string_view value) {
  return fmt::format(R"({{"op":"{}","path":"{}","value":{}}})", op, pointer, value);
}

std::string test_operation(std::string_view pointer, std::string_view expected) {
  return patch_operation("test", pointer, json::serialize(json::string_view(expected)));
}

kube::Request json_patch(std::string path, std::string_view operations) {
  return {"PATCH", std::move(path), fmt::format("[{}]", operations), kube::kJsonPatch};
}

kube::Request replace_status_if(const std::string& precondition, const std::string& path,
                                std::string_view status) {
  return json_patch(path + "/status",
                    precondition + ',' + patch_operation("add", "/status", status));
}

kube::Request replace_status(const std::string& path, const ObjectMeta& object,
                             std::string_view status) {
  return replace_status_if(test_operation("/metadata/uid", object.uid), path, status);
}

}  // namespace muster::dialects
