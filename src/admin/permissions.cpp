#include "admin/permissions.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "objects/documents.h"

namespace muster::admin {
namespace {

struct Right {
  std::string space;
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

void add_rights(const objects::Value& rule, const std::string& space, std::vector<Right>& rights) {
  std::vector<std::string> names = rule["resourceNames"].texts();
  if (names.empty()) names.emplace_back();
  for (const objects::Value& group : rule["apiGroups"].items()) {
    for (const std::string& resource : rule["resources"].texts()) {
      for (const std::string& name : names) {
        for (const std::string& verb : rule["verbs"].texts())
          rights.push_back({space, group.text(), resource, name, verb});
      }
    }
  }
}

std::vector<Right> needed_rights(const std::string& lease_namespace, bool has_webhook) {
  std::vector<Right> rights;
  const auto add_role = [&](const objects::Value& role, const objects::Origin& /*origin*/) {
    // The roles of optional features have other names.
    if (role["metadata"]["name"].text() != "muster") return;
    for (const objects::Value& rule : role["rules"].items())
      add_rights(rule, role["kind"].text() == "Role" ? lease_namespace : "", rights);
  };
  objects::read_documents(account_manifests(), "deploy", add_role);
  // Configurations that exist need not be created, and the chart's account may not.
  std::erase_if(rights, [&](const Right& right) {
    return has_webhook ? right.is_on_webhooks() && right.verb == "create"
                       : right.is_on_webhooks() || right.resource == "secrets";
  });
  return rights;
}

bool is_granted(net::Client& client, const Account& account, const Right& right) {
  const size_t slash = right.resource.find('/');
  const boost::json::object attributes = {
      {"namespace", right.space},
      {"group", right.group},
      {"resource", right.resource.substr(0, slash)},
      {"subresource", slash == std::string::npos ? "" : right.resource.substr(slash + 1)},
      {"name", right.name},
      {"verb", right.verb}};
  const boost::json::object spec = {
      {"user", fmt::format("system:serviceaccount:{}:{}", account.space, account.name)},
      {"groups", boost::json::array{"system:authenticated", "system:serviceaccounts",
                                    "system:serviceaccounts:" + account.space}},
      {"resourceAttributes", attributes}};
  const kube::Request request{"POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                              boost::json::serialize(boost::json::object{{"spec", spec}})};
  const kube::Response response = client.call(request);
  if (response.status == 403) throw NotAllowed("create subjectaccessreviews");
  if (!response.ok()) throw net::ApiError(request, response);
  objects::JsonParser parser;
  return parser.parse(response.body)["status"]["allowed"].boolean().value_or(false);
}

}  // namespace

Finding check_permissions(net::Client& client, const Account& account,
                          const std::string& lease_namespace, bool has_webhook) {
  const std::vector<Right> rights = needed_rights(lease_namespace, has_webhook);
  std::vector<std::string> lacking;
  for (const Right& right : rights) {
    if (!is_granted(client, account, right)) lacking.push_back(right.text());
  }
  const std::string who = account.space + '/' + account.name;
  if (lacking.empty())
    return {Verdict::Ok, fmt::format("{} has all {} rights", who, rights.size())};
  return {Verdict::Failed, fmt::format("{} may not {}", who, some_of(lacking)),
          "run `helm upgrade`, or apply this version's deploy/rbac.yaml"};
}

}  // namespace muster::admin
