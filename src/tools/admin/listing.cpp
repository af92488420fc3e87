#include "tools/admin/listing.h"

#include <algorithm>

#include <fmt/format.h>

#include "dialects/autoscaling/cluster_api.h"
#include "model/check.h"

namespace muster::admin {
namespace {

constexpr int kPageSize = 500;

// The catalog has no versions for the kinds that only the simulator reads through it.
std::vector<std::string_view> versions_of(const dialects::Kind& kind) {
  if (kind.group == dialects::kClusterApiGroup) return {"v1beta2", "v1beta1"};
  return kind.versions;
}

std::string query_for(const dialects::Kind& kind, const ListOptions& options) {
  std::vector<std::string> terms;
  if (!kind.only_name.empty())
    terms.push_back(fmt::format("fieldSelector=metadata.name%3D{}", kind.only_name));
  if (!options.labels.empty()) terms.push_back("labelSelector=" + kube::escape(options.labels));
  return terms.empty() ? "" : fmt::format("?{}", fmt::join(terms, "&"));
}

}  // namespace

Listed list(http::Client& client, const std::string& path, ItemVisitor visit) {
  const char joint = path.find('?') == std::string::npos ? '?' : '&';
  formats::JsonParser parser;
  std::string next;
  do {
    const kube::Request request{
        .path = fmt::format("{}{}limit={}{}{}", path, joint, kPageSize,
                            next.empty() ? "" : "&continue=", kube::escape(next))};
    const kube::Response response = client.call(request);
    if (next.empty() && response.status == 403) return Listed::Forbidden;
    // The core group is always installed, so a 404 for it comes from a proxy.
    if (next.empty() && response.status == 404 && !path.starts_with("/api/"))
      return Listed::NotServed;
    if (!response.ok()) throw http::ApiError(request, response);
    const formats::Value page = parser.parse(response.body);
    for (const formats::Value& item : page["items"].items()) visit(item);
    next = page["metadata"]["continue"].text();
  } while (!next.empty());
  return Listed::All;
}

Listed list(http::Client& client, const dialects::Kind& kind, const ListOptions& options,
            ItemVisitor visit) {
  formats::JsonParser parser;
  for (const std::string_view version : versions_of(kind)) {
    const std::string api_version =
        kind.group.empty() ? std::string(version) : fmt::format("{}/{}", kind.group, version);
    // The items of a built-in kind's list have no `kind` or `apiVersion`, so both are added.
    const auto visit_typed = [&](const formats::Value& item) {
      if (item["kind"]) return visit(item);
      visit(parser.parse(fmt::format(R"({{"apiVersion":"{}","kind":"{}",{})", api_version,
                                     kind.name, item.json().substr(1))));
    };
    const std::string path = collection_path(api_version, options.ns, kind.plural);
    const Listed listed = list(client, path + query_for(kind, options), visit_typed);
    if (listed != Listed::NotServed) return listed;
  }
  return Listed::NotServed;
}

std::string collection_path(std::string_view api_version, std::string_view ns,
                            std::string_view plural) {
  return fmt::format("/{}/{}/{}{}", api_version == "v1" ? "api" : "apis", api_version,
                     ns.empty() ? "" : "namespaces/" + kube::escape(ns) + '/', plural);
}

std::string resource_name(std::string_view plural, std::string_view group) {
  return fmt::format("{}{}{}", plural, group.empty() ? "" : ".", group);
}

const dialects::Kind& kind_named(const dialects::Catalog& catalog, std::string_view group,
                                 std::string_view name) {
  const auto kinds = catalog.kinds();
  const auto found = std::ranges::find_if(
      kinds, [&](const dialects::Kind& kind) { return kind.group == group && kind.name == name; });
  check(found != kinds.end(), "the catalog has the kind");
  return *found;
}

}  // namespace muster::admin
