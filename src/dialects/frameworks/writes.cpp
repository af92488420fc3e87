#include "dialects/frameworks/writes.h"

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>

#include <boost/json/serialize.hpp>

#include "dialects/core/template_encoding.h"
#include "dialects/json_edits.h"
#include "dialects/kueue/annotations.h"
#include "dialects/request_builders.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

// This is a JSON patch of its own, since a merge patch cannot reach into a list of roles.
kube::Request add_gates(std::string path, const SetSuspended& change) {
  json::array patch;
  patch.push_back({{"op", "replace"},
                   {"path", "/metadata/resourceVersion"},
                   {"value", change.object.resource_version}});
  const auto add = [&](const std::string& pointer, json::array value) {
    patch.push_back({{"op", "add"}, {"path", pointer}, {"value", std::move(value)}});
  };
  const json::object gate = {{"name", kTopologyGate}};
  // AppWrapper's podSetInfos, by JSON pointer. They replace those of an earlier admission.
  std::map<std::string, json::array> infos;
  for (const Role& role : change.gated) {
    if (role.info_at.empty()) {
      json::array gates = spec_list(role.pods, "schedulingGates");
      gates.push_back(gate);
      add(json_pointer(role.template_at) + "/spec/schedulingGates", std::move(gates));
      continue;
    }
    const std::span keys = role.info_at;
    json::array& list = infos[json_pointer(keys.first(keys.size() - 1))];
    const size_t index = std::stoul(keys.back());
    list.resize(std::max(list.size(), index + 1), json::object());
    list[index].as_object()["schedulingGates"] = json::array(1, gate);
  }
  for (auto& [pointer, list] : infos) add(pointer, std::move(list));
  return {"PATCH", std::move(path), json::serialize(patch), kube::kJsonPatch};
}

}  // namespace

Requests encode(const SetSuspended& change, const WriteContext& context) {
  json::object metadata = at_version(change.object);
  json::value& mark = metadata["annotations"].emplace_object()[kReleasedAnnotation];
  if (change.released) mark = format_time(context.time);
  json::value patch = json::object{{"metadata", std::move(metadata)}};
  for (const FieldKeys& field : change.endpoint.api->suspend_at)
    field_at(patch, field) = change.suspended;
  const std::string path = path_at(change.endpoint, change.object);
  if (change.gated.empty()) return {merge_patch(path, patch.as_object())};
  patch.at("metadata").as_object().erase("resourceVersion");
  return {add_gates(path, change), merge_patch(path, patch.as_object())};
}

}  // namespace muster::dialects
