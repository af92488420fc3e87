#include "dialects/muster/writes.h"

#include <utility>

#include "dialects/core/node_conditions.h"
#include "dialects/json_edits.h"
#include "dialects/request_builders.h"
#include "formats/editable.h"

namespace muster::dialects {

namespace json = boost::json;

Requests encode(const SaveHistory& save, const WriteContext& /*context*/) {
  const json::object body = {{"apiVersion", "v1"},
                             {"kind", "ConfigMap"},
                             {"metadata", json::object{{"name", save.object.name}}},
                             {"data", mapping_of(encode_history(save.history))}};
  return {apply_request(path_of("v1", "configmaps", save.object), body)};
}

Requests encode(const SaveBrake& save, const WriteContext& /*context*/) {
  return {apply_request(path_of("v1", "configmaps", save.object),
                        formats::parse_editable(encode_brake(save.brake)).as_object())};
}

Requests encode(const SetNodeAside& mark, const WriteContext& /*context*/) {
  json::object annotations = {{kSetAsideAnnotation, nullptr}};
  if (mark.until) annotations[kSetAsideAnnotation] = format_time(*mark.until);
  return {merge_patch(path_of("v1", "nodes", mark.object),
                      {{"metadata", json::object{{"annotations", std::move(annotations)}}}})};
}

}  // namespace muster::dialects
