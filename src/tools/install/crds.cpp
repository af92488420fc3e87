#include "tools/install/crds.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <thread>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "formats/documents.h"
#include "formats/editable.h"

namespace muster::install {
namespace {

using namespace std::chrono_literals;
namespace json = boost::json;
using formats::Value;

constexpr const char* kCollection = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
constexpr const char* kOwnerLabel = "app.kubernetes.io/managed-by";
constexpr const char* kOwner = "muster";
constexpr Duration kTimeout = 60s;

std::string path_of(const std::string& name) { return fmt::format("{}/{}", kCollection, name); }

// Repeats `attempt` until it returns no obstacle, and throws the last one at the timeout.
void persist(const std::string& name, const std::function<std::string()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeout;
  for (std::string obstacle = attempt(); !obstacle.empty(); obstacle = attempt()) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw std::runtime_error(
          fmt::format("the CRD {}, after {}: {}", name, format_duration(kTimeout), obstacle));
    }
    std::this_thread::sleep_for(100ms);
  }
}

// Labels a CRD as installed by Muster. With a `version`, the write succeeds only if nobody has
// changed the CRD since.
std::string marked_as_ours(const Value& manifest, const std::string& version) {
  json::value crd = formats::parse_editable(manifest.json());
  json::object& metadata = crd.at("metadata").as_object();
  if (!metadata.contains("labels")) metadata["labels"].emplace_object();
  metadata["labels"].as_object()[kOwnerLabel] = kOwner;
  if (!version.empty()) metadata["resourceVersion"] = version;
  return json::serialize(crd);
}

// Returns nothing when someone else is changing the CRD at this moment.
std::optional<InstallResult> try_to_install(http::Client& client, const Value& manifest) {
  const kube::Request read{.path = path_of(manifest["metadata"]["name"].text())};
  const kube::Response found = client.call(read);
  if (!found.ok() && found.status != 404) throw http::ApiError(read, found);

  formats::JsonParser parser;
  kube::Request write{.method = "POST", .path = kCollection};
  std::string version;
  std::optional<int64_t> generation;
  if (found.ok()) {
    const Value crd = parser.parse(found.body);
    const Value metadata = crd["metadata"];
    if (metadata["deletionTimestamp"]) return std::nullopt;
    if (!is_musters(crd)) return InstallResult::Foreign;
    version = metadata["resourceVersion"].text();
    generation = metadata["generation"].integer();
    write = {.method = "PATCH", .path = read.path, .content_type = kube::kMergePatch};
  }

  write.body = marked_as_ours(manifest, version);
  const kube::Response written = client.call(write);
  if (written.status == 409 || written.status == 404) return std::nullopt;
  if (!written.ok()) throw http::ApiError(write, written);
  if (!found.ok()) return InstallResult::Created;
  const bool same = parser.parse(written.body)["metadata"]["generation"].integer() == generation;
  return same ? InstallResult::Unchanged : InstallResult::Updated;
}

bool is_discoverable(http::Client& client, const std::string& api_version,
                     const std::string& plural) {
  const kube::Response discovery = client.call({.path = "/apis/" + api_version});
  formats::JsonParser parser;
  return discovery.ok() &&
         std::ranges::any_of(parser.parse(discovery.body)["resources"].items(),
                             [&](const Value& served) { return served["name"].text() == plural; });
}

// Returns an empty text once the CRD can be used. It checks the installed CRD's versions, which may
// differ from Muster's.
std::string why_not_served(http::Client& client, const std::string& name) {
  formats::JsonParser parser;
  const Value crd = parser.parse(client.require({.path = path_of(name)}));
  bool established = false;
  for (const Value& condition : crd["status"]["conditions"].items()) {
    const std::string type = condition["type"].text();
    const bool holds = condition["status"].text() == "True";
    if (type == "NamesAccepted" && !holds) return "name conflict: " + condition["message"].text();
    if (type == "Established") established = holds;
  }
  if (!established) return "it is not established";

  const Value spec = crd["spec"];
  for (const Value& version : spec["versions"].items()) {
    if (!version["served"].boolean().value_or(false)) continue;
    const std::string api_version =
        fmt::format("{}/{}", spec["group"].text(), version["name"].text());
    if (!is_discoverable(client, api_version, spec["names"]["plural"].text())) {
      return api_version + " is not served";
    }
  }
  return {};
}

}  // namespace

bool is_musters(const Value& crd) {
  return crd["metadata"]["labels"][kOwnerLabel].text() == kOwner;
}

std::string_view describe(InstallResult outcome) {
  switch (outcome) {
    case InstallResult::Created:
      return "created";
    case InstallResult::Updated:
      return "updated";
    case InstallResult::Unchanged:
      return "unchanged";
    case InstallResult::Foreign:
      return "left alone (installed by someone else)";
  }
  return {};
}

std::vector<InstalledCrd> install_crds(http::Client& client, std::string_view manifests) {
  std::vector<InstalledCrd> installed;
  const auto install = [&](const Value& manifest, const formats::Origin&) {
    const std::string name = manifest["metadata"]["name"].text();
    persist(name, [&] {
      const std::optional<InstallResult> outcome = try_to_install(client, manifest);
      if (outcome) installed.push_back({name, *outcome});
      return outcome ? "" : "someone else is still changing or deleting it";
    });
  };
  formats::read_documents(manifests, "deploy/crds", install);

  for (const InstalledCrd& crd : installed) {
    persist(crd.name, [&] { return why_not_served(client, crd.name); });
  }
  return installed;
}

}  // namespace muster::install
