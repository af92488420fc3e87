#include "dialects/telemetry/writes.h"

#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "dialects/request_builders.h"

namespace muster::dialects {

namespace json = boost::json;

Requests encode(const LabelNode& change, const WriteContext& /*context*/) {
  json::object labels;
  std::vector<std::string> keys;
  for (const std::string& key : change.removed) labels[key] = nullptr;
  for (const auto& [key, value] : change.labels) {
    labels[key] = value;
    keys.push_back(key);
  }
  json::object annotations = {{kPolicyLabelsAnnotation, nullptr}};
  if (!keys.empty()) annotations[kPolicyLabelsAnnotation] = fmt::format("{}", fmt::join(keys, ","));
  return {merge_patch(path_of("v1", "nodes", change.object),
                      {{"metadata", {{"labels", labels}, {"annotations", annotations}}}})};
}

Requests encode(const SetPolicyStatus& change, const WriteContext& /*context*/) {
  const json::object status = {{"compliance", change.status.compliance},
                               {"message", change.status.message}};
  return {replace_status(path_of("telemetry.intel.com/v1alpha1", "taspolicies", change.object),
                         change.object, json::serialize(status))};
}

}  // namespace muster::dialects
