// The writes that change what a pod, or a Job's template, asks of a node.
#include <array>
#include <map>
#include <span>

#include <boost/json/serialize.hpp>

#include "formats/editable.h"
#include "service/encoding.h"

namespace muster::service {
namespace {

namespace json = boost::json;
using dialects::PodEdits;
using dialects::PodTemplate;

json::object encode_toleration(const Toleration& toleration) {
  constexpr std::array kOperators = {"Equal", "", "Exists", "", "Gt", "Lt"};
  constexpr std::array kEffects = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
  json::object encoded = {{"key", toleration.key},
                          {"operator", kOperators.at(static_cast<size_t>(toleration.op))},
                          {"value", toleration.value}};
  if (toleration.effect) encoded["effect"] = kEffects.at(static_cast<size_t>(*toleration.effect));
  if (toleration.duration)
    encoded["tolerationSeconds"] = *toleration.duration / std::chrono::seconds(1);
  return encoded;
}

// As it was written, since a pod's tolerations may only be added to.
json::array list_in(const PodTemplate& pods, std::string_view field) {
  const json::value list = parse_source(pods)["spec"].as_object()[field];
  return list.is_array() ? list.get_array() : json::array();
}

// A merge patch that turns `current` into `base` with the edits.
json::object patch_for(const PodTemplate& current, const PodTemplate& base, const PodEdits& edits) {
  json::object selector;
  for (const auto& [key, value] : current.common->node_selector) selector[key] = nullptr;
  for (const Labels* labels : {&base.common->node_selector, &edits.node_selector}) {
    for (const auto& [key, value] : *labels) selector[key] = value;
  }
  json::array tolerations = list_in(base, "tolerations");
  for (const Toleration& toleration : edits.tolerations) {
    if (std::ranges::count(base.shape->node_rules.tolerations, toleration) == 0) {
      tolerations.push_back(encode_toleration(toleration));
    }
  }
  json::object labels;
  json::object annotations;
  for (const auto& [key, value] : edits.labels) labels[key] = value;
  for (const auto& [key, value] : edits.annotations) annotations[key] = value;
  return {{"metadata", {{"labels", labels}, {"annotations", annotations}}},
          {"spec", {{"nodeSelector", selector}, {"tolerations", tolerations}}}};
}

}  // namespace

json::object parse_source(const PodTemplate& pods) {
  return formats::parse_editable(*pods.source).as_object();
}

json::object edited_source(const PodTemplate& pods, const PodEdits& edits) {
  json::object source = parse_source(pods);
  json::object& spec = source["spec"].as_object();
  const json::object patch = patch_for(pods, pods, edits);
  for (const auto& [field, value] : patch.at("spec").as_object()) spec[field] = value;
  spec.erase("schedulingGates");
  return source;
}

// A merge patch cannot reach into a list of roles.
kube::Request add_gates(std::string path, const controllers::SetSuspended& change) {
  json::array patch;
  patch.push_back({{"op", "replace"},
                   {"path", "/metadata/resourceVersion"},
                   {"value", change.object.resource_version}});
  const auto add = [&](const std::string& pointer, json::array value) {
    patch.push_back({{"op", "add"}, {"path", pointer}, {"value", std::move(value)}});
  };
  const json::object gate = {{"name", dialects::kTopologyGate}};
  std::map<std::string, json::array> infos;  // they replace those of an earlier admission
  for (const dialects::Role& role : change.gated) {
    if (role.info_at.empty()) {
      json::array gates = list_in(role.pods, "schedulingGates");
      gates.push_back(gate);
      add(dialects::json_pointer(role.template_at) + "/spec/schedulingGates", std::move(gates));
      continue;
    }
    const std::span way = role.info_at;
    json::array& list = infos[dialects::json_pointer(way.first(way.size() - 1))];
    const size_t index = std::stoul(way.back());
    list.resize(std::max(list.size(), index + 1), json::object());
    list[index].as_object()["schedulingGates"] = json::array(1, gate);
  }
  for (auto& [pointer, list] : infos) add(pointer, std::move(list));
  return {"PATCH", std::move(path), json::serialize(patch), "application/json-patch+json"};
}

Requests encode(const controllers::Ungate& ungate, const WriteContext& /*signature*/) {
  json::object patch = patch_for(ungate.current, ungate.current, ungate.edits);
  json::object& metadata = patch["metadata"].as_object();
  for (const auto& [key, value] : at_version(ungate.object)) metadata[key] = value;
  if (!ungate.node.empty())
    metadata["annotations"].as_object()[dialects::kNodeAnnotation] = ungate.node;
  if (ungate.backfilled)
    metadata["annotations"].as_object()[dialects::kBackfilledAnnotation] = "true";
  patch["spec"].as_object()["schedulingGates"] = nullptr;
  return {merge_patch(path_of("/api/v1", "pods", ungate.object), patch)};
}

Requests encode(const controllers::EditJob& edit, const WriteContext& /*signature*/) {
  json::object pods = patch_for(edit.current, edit.original, edit.edits);
  json::array gates = list_in(edit.original, "schedulingGates");
  if (edit.gates && !edit.original.common->has_admission_gate)
    gates.push_back(json::object{{"name", dialects::kTopologyGate}});
  pods["spec"].as_object()["schedulingGates"] = std::move(gates);
  json::object spec = {
      {"suspend", !edit.resumes}, {"parallelism", edit.parallelism}, {"template", std::move(pods)}};
  if (edit.completions) spec["completions"] = *edit.completions;

  const std::string path = path_of("/apis/batch/v1", "jobs", edit.object);
  if (!edit.has_start_time)
    return {merge_patch(path, {{"metadata", at_version(edit.object)}, {"spec", spec}})};
  return {
      merge_patch(path + "/status", {{"metadata", at_version(edit.object)},
                                     {"status", json::object{{"startTime", nullptr}}}}),
      merge_patch(path, {{"metadata", json::object{{"uid", edit.object.uid}}}, {"spec", spec}})};
}

}  // namespace muster::service
