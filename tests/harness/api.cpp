#include "harness/api.h"

#include <chrono>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "formats/documents.h"
#include "support/eventually.h"

namespace muster::test {

using formats::Origin;
using formats::Value;

Api::Api(http::ApiServer server) : client_(std::move(server)) {}

void Api::create(std::string_view manifests) {
  formats::read_documents(manifests, "manifests", [&](const Value& object, const Origin&) {
    const Kind kind{object["apiVersion"].text(), object["kind"].text()};
    const Value ns = object["metadata"]["namespace"];
    const kube::Request request{.method = "POST",
                                .path = collection(kind, ns ? ns.text() : "default"),
                                .body = object.json()};
    kube::Response response;
    const auto create = [&] { return (response = client_.call(request)).body; };
    // The Priority admission plugin reads a cache, which may lack a class that was just created.
    std::ignore = eventually(create, testing::Not(testing::HasSubstr("no PriorityClass with name")),
                             std::chrono::seconds(10));
    if (!response.ok()) throw http::ApiError(request, response);
  });
}

Object Api::get(const Kind& kind, std::string_view name) {
  const kube::Request request{.path = path(kind, name)};
  const kube::Response response = client_.call(request);
  if (response.status == 404) return {};
  if (!response.ok()) throw http::ApiError(request, response);
  return Object(response.body);
}

std::vector<Object> Api::list(const Kind& kind, std::string_view label_selector) {
  const Object page(client_.require(
      {.path = collection(kind, "") + "?labelSelector=" + kube::escape(label_selector)}));
  std::vector<Object> items;
  for (const Value& item : page["items"].items()) items.emplace_back(item.json());
  return items;
}

void Api::patch(const Kind& kind, std::string_view name, std::string_view changes) {
  merge(path(kind, name), changes);
}

void Api::patch_status(const Kind& kind, std::string_view name, std::string_view changes) {
  merge(path(kind, name) + "/status", changes);
}

void Api::remove(const Kind& kind, std::string_view name) {
  client_.require({.method = "DELETE", .path = path(kind, name) + "?propagationPolicy=Background"});
}

void Api::remove_matching(const Kind& kind, std::string_view label_selector) {
  client_.require(
      {.method = "DELETE",
       .path = collection(kind, "default") + "?labelSelector=" + kube::escape(label_selector)});
}

std::string Api::path(const Kind& kind, std::string_view name) {
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos)
    return fmt::format("{}/{}", collection(kind, "default"), name);
  return fmt::format("{}{}", collection(kind, name.substr(0, slash)), name.substr(slash));
}

std::string Api::collection(const Kind& kind, std::string_view ns) {
  const std::string root = (kind.api_version == "v1" ? "/api/" : "/apis/") + kind.api_version;
  if (!discovered_.contains(root + kind.name)) {
    const Object served(client_.require({.path = root}));
    for (const Value& resource : served["resources"].items()) {
      const std::string plural = resource["name"].text();
      if (plural.find('/') != std::string::npos) continue;  // a subresource
      discovered_[root + resource["kind"].text()] = {plural, *resource["namespaced"].boolean()};
    }
  }
  const auto found = discovered_.find(root + kind.name);
  if (found == discovered_.end()) throw std::runtime_error(root + " serves no " + kind.name);
  const auto& [plural, namespaced] = found->second;
  return namespaced && !ns.empty() ? fmt::format("{}/namespaces/{}/{}", root, ns, plural)
                                   : fmt::format("{}/{}", root, plural);
}

void Api::merge(std::string path, std::string_view changes) {
  kube::Request request{
      .method = "PATCH", .path = std::move(path), .content_type = kube::kMergePatch};
  formats::read_documents(changes, "patch",
                          [&](const Value& patch, const Origin&) { request.body = patch.json(); });
  client_.require(request);
}

}  // namespace muster::test
