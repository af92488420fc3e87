#include "harness/inventory.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "support/object.h"

namespace muster::test {
namespace {

using formats::Value;

constexpr int kMostPasses = 20;

// Aggregated APIs are left out: their server has ended with the test, and they store nothing.
std::vector<std::string> api_roots(http::Client& client) {
  std::vector<std::string> roots;
  const Object services(client.require({.path = "/apis/apiregistration.k8s.io/v1/apiservices"}));
  for (const Value& service : services["items"].items()) {
    const Value spec = service["spec"];
    if (spec["service"]) continue;
    const std::string group = spec["group"].text();
    roots.push_back((group.empty() ? "/api/" : "/apis/" + group + '/') + spec["version"].text());
  }
  return roots;
}

// The control plane rewrites these by itself, so a new version of one is no test's doing.
bool changes_by_itself(const std::string& plural, const Value& object) {
  return plural == "leases" || object["aggregationRule"];
}

// Whether a namespace still holds objects. They could not be edited once it is gone, and would keep
// their finalizers.
bool holds_objects(const std::string& path, const auto& entries) {
  const size_t scope = path.find("/namespaces/");
  if (scope == std::string::npos) return false;
  const std::string part = path.substr(scope) + '/';
  return std::ranges::any_of(
      entries, [&](const auto& entry) { return entry.first.find(part) != std::string::npos; });
}

}  // namespace

Inventory::Inventory(const http::ApiServer& server) : client_(server), original_(read()) {}

// It takes several passes, because a deletion can be refused by a webhook that the same pass
// deletes.
std::string Inventory::restore() {
  Entries added;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    added = read();
    for (const auto& [path, entry] : original_) {
      const auto found = added.extract(path);
      if (!found) return path + " is gone";
      if (found.mapped().version != entry.version) return path + " was changed";
    }
    if (added.empty()) return {};
    for (const auto& [path, entry] : added) {
      if (!holds_objects(path, added)) remove(path, entry, 0);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20 * pass));
  }
  return added.begin()->first + " cannot be deleted";
}

std::vector<std::string> Inventory::remove_additions() {
  Entries added = read();
  std::erase_if(added, [&](const auto& entry) { return original_.contains(entry.first); });
  std::vector<std::string> paths;
  for (const auto& [path, entry] : added) {
    if (!holds_objects(path, added)) remove(path, entry, 1);
    paths.push_back(path);
  }
  return paths;
}

Inventory::Entries Inventory::read() {
  Entries entries;
  for (const std::string& root : api_roots(client_)) {
    const kube::Response discovery = client_.call({.path = root});
    if (discovery.status == 404) continue;  // its last CRD has just been deleted
    const Object served(discovery.body);
    for (const Value& resource : served["resources"].items()) {
      if (std::ranges::count(resource["verbs"].texts(), "watch") > 0)
        add_collection(root, resource["name"].text(), entries);
    }
  }
  return entries;
}

void Inventory::add_collection(const std::string& root, const std::string& plural,
                               Entries& entries) {
  const kube::Request request{.path = root + '/' + plural};
  const kube::Response response = client_.call(request);
  if (response.status == 404) return;  // its CRD has just been deleted
  if (!response.ok()) throw http::ApiError(request, response);
  const Object list(response.body);
  for (const Value& object : list["items"].items()) {
    const Value metadata = object["metadata"];
    const std::string scope =
        metadata["namespace"] ? root + "/namespaces/" + metadata["namespace"].text() : root;
    entries[fmt::format("{}/{}/{}", scope, plural, kube::escape(metadata["name"].text()))] = {
        .version = changes_by_itself(plural, object) ? "" : metadata["resourceVersion"].text(),
        // The API server removes a CRD's finalizer itself, once the CRD's objects are gone.
        .has_finalizers = metadata["finalizers"] && plural != "customresourcedefinitions"};
  }
}

// Failures show in the next pass.
void Inventory::remove(const std::string& path, const Entry& entry, int grace_seconds) {
  if (entry.has_finalizers)
    client_.call({"PATCH", path, R"({"metadata":{"finalizers":null}})", kube::kMergePatch});
  const kube::Response deleted =
      client_.call({"DELETE", fmt::format("{}?gracePeriodSeconds={}&propagationPolicy=Background",
                                          path, grace_seconds)});
  if (!deleted.ok()) return;
  // A namespace also waits for its controller, which does not run.
  const Object left(deleted.body);
  if (left["kind"].text() != "Namespace") return;
  client_.call(
      {"PUT", path + "/finalize", fmt::format(R"({{"metadata":{}}})", left["metadata"].json())});
}

}  // namespace muster::test
