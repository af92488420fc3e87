#include "service/webhook/identity.h"

#include <algorithm>

#include <boost/json/serialize.hpp>

#include "dialects/core/queue_annotations.h"
#include "dialects/json_edits.h"
#include "dialects/owner_object.h"
#include "service/webhook/json_patch.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using formats::Value;

// Controllers may set the user stamp, because they only copy it from templates that this webhook
// has already reviewed.
bool is_trusted(const std::string& user, const YuniKornSettings& settings) {
  return user == "system:kube-controller-manager" ||
         (user.starts_with("system:serviceaccount:kube-system:") &&
          user.ends_with("-controller")) ||
         std::ranges::count(settings.trusted_users, user) > 0;
}

dialects::FieldKeys path_to_pods(const std::string& kind) {
  if (kind == "Pod") return {};
  if (kind == "CronJob") return {"spec", "jobTemplate", "spec", "template"};
  return {"spec", "template"};
}

}  // namespace

std::string review_identity(std::string_view body, const Settings& settings) {
  formats::JsonParser parser;
  const Value request = parser.parse(body)["request"];
  const dialects::FieldKeys keys = path_to_pods(request["kind"]["kind"].text());
  const Value user = request["userInfo"];
  JsonPatch patch(request["object"]);
  const Value former = dialects::value_at(
      request["oldObject"], keys)["metadata"]["annotations"][dialects::kUserAnnotation];
  if (!is_trusted(user["username"].text(), settings.yunikorn)) {
    const json::object own = {{"user", user["username"].text()},
                              {"groups", dialects::copy_of(user["groups"])}};
    patch.set(keys, {"metadata", "annotations", dialects::kUserAnnotation},
              json::string(former ? former.text() : json::serialize(own)));
  }
  const std::string scheduler =
      dialects::value_at(request["object"], keys)["spec"]["schedulerName"].text();
  if (settings.yunikorn.takes_all && keys.empty() && !request["oldObject"] &&
      scheduler == "default-scheduler" && request["namespace"].text() != "kube-system")
    patch.set(keys, {"spec", "schedulerName"}, json::string(dialects::kYuniKorn));
  return patch.answer({{"uid", request["uid"].text()}, {"allowed", true}});
}

}  // namespace muster::webhook
