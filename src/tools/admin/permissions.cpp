#include "tools/admin/permissions.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "formats/documents.h"

namespace muster::admin {
namespace {

struct Permission {
  std::string ns;
  std::string group;
  std::string resource;  // perhaps with its subresource
  std::string name;
  std::string verb;

  bool is_on_webhooks() const { return group == "admissionregistration.k8s.io"; }
  std::string text() const {
    return fmt::format("{} {}{}{}", verb, resource_name(resource, group), name.empty() ? "" : " ",
                       name);
  }
};

void add_permissions(const formats::Value& rule, const std::string& ns,
                     std::vector<Permission>& permissions) {
  std::vector<std::string> names = rule["resourceNames"].texts();
  if (names.empty()) names.emplace_back();
  for (const formats::Value& group : rule["apiGroups"].items()) {
    for (const std::string& resource : rule["resources"].texts()) {
      for (const std::string& name : names) {
        for (const std::string& verb : rule["verbs"].texts())
          permissions.push_back({ns, group.text(), resource, name, verb});
      }
    }
  }
}

std::vector<Permission> needed_permissions(const std::string& lease_namespace, bool has_webhook) {
  std::vector<Permission> permissions;
  const auto add_role = [&](const formats::Value& role, const formats::Origin& /*origin*/) {
    // Only the role `muster` is checked, since the other roles are for optional features.
    if (role["metadata"]["name"].text() != "muster") return;
    for (const formats::Value& rule : role["rules"].items())
      add_permissions(rule, role["kind"].text() == "Role" ? lease_namespace : "", permissions);
  };
  formats::read_documents(account_manifests(), "deploy", add_role);
  // Webhook configurations that exist need not be created, and the chart's account may not create
  // them.
  std::erase_if(permissions, [&](const Permission& permission) {
    return has_webhook ? permission.is_on_webhooks() && permission.verb == "create"
                       : permission.is_on_webhooks() || permission.resource == "secrets";
  });
  return permissions;
}

bool is_granted(http::Client& client, const ServiceAccount& account, const Permission& permission) {
  const size_t slash = permission.resource.find('/');
  const boost::json::object attributes = {
      {"namespace", permission.ns},
      {"group", permission.group},
      {"resource", permission.resource.substr(0, slash)},
      {"subresource", slash == std::string::npos ? "" : permission.resource.substr(slash + 1)},
      {"name", permission.name},
      {"verb", permission.verb}};
  const boost::json::object spec = {
      {"user", fmt::format("system:serviceaccount:{}:{}", account.ns, account.name)},
      {"groups", boost::json::array{"system:authenticated", "system:serviceaccounts",
                                    "system:serviceaccounts:" + account.ns}},
      {"resourceAttributes", attributes}};
  const kube::Request request{"POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                              boost::json::serialize(boost::json::object{{"spec", spec}})};
  const kube::Response response = client.call(request);
  if (response.status == 403) throw NotAllowed("create subjectaccessreviews");
  if (!response.ok()) throw http::ApiError(request, response);
  formats::JsonParser parser;
  return parser.parse(response.body)["status"]["allowed"].boolean().value_or(false);
}

}  // namespace

Finding check_permissions(http::Client& client, const ServiceAccount& account,
                          const std::string& lease_namespace, bool has_webhook) {
  const std::vector<Permission> permissions = needed_permissions(lease_namespace, has_webhook);
  std::vector<std::string> lacking;
  for (const Permission& permission : permissions) {
    if (!is_granted(client, account, permission)) lacking.push_back(permission.text());
  }
  const std::string who = account.ns + '/' + account.name;
  if (lacking.empty())
    return {CheckStatus::Ok, fmt::format("{} has all {} rights", who, permissions.size())};
  return {CheckStatus::Failed, fmt::format("{} may not {}", who, some_of(lacking)),
          "run `helm upgrade`, or apply this version's deploy/rbac.yaml"};
}

}  // namespace muster::admin
