#include "dialects/core/template_encoding.h"

#include <algorithm>
#include <array>

#include <boost/json/serialize.hpp>

#include "dialects/frameworks/valid_template.h"
#include "dialects/json_edits.h"
#include "dialects/request_builders.h"
#include "formats/editable.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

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

}  // namespace

json::object parse_source(const PodTemplate& pods) {
  return formats::parse_editable(*pods.source).as_object();
}

json::object edited_source(const PodTemplate& pods, const PodEdits& edits) {
  json::object source = parse_source(pods);
  json::object& spec = source["spec"].as_object();
  const json::object patch = template_patch(pods, pods, edits);
  for (const auto& [field, value] : patch.at("spec").as_object()) spec[field] = value;
  spec.erase("schedulingGates");
  return source;
}

json::array spec_list(const PodTemplate& pods, std::string_view field) {
  const json::value list = parse_source(pods)["spec"].as_object()[field];
  return list.is_array() ? list.get_array() : json::array();
}

json::object template_patch(const PodTemplate& current, const PodTemplate& base,
                            const PodEdits& edits) {
  json::object selector;
  for (const auto& [key, value] : current.common->node_selector) selector[key] = nullptr;
  for (const Labels* labels : {&base.common->node_selector, &edits.node_selector}) {
    for (const auto& [key, value] : *labels) selector[key] = value;
  }
  json::array tolerations = spec_list(base, "tolerations");
  for (const Toleration& toleration : edits.tolerations) {
    if (std::ranges::count(base.shape->node_rules.tolerations, toleration) == 0) {
      tolerations.push_back(encode_toleration(toleration));
    }
  }
  return {{"metadata",
           {{"labels", mapping_of(edits.labels)}, {"annotations", mapping_of(edits.annotations)}}},
          {"spec", {{"nodeSelector", selector}, {"tolerations", tolerations}}}};
}

json::array owner_references(const OwnerReference& owner, const std::string& api_version,
                             bool is_controller) {
  return json::array(1, json::object{{"apiVersion", api_version},
                                     {"kind", owner.kind.substr(0, owner.kind.find('.'))},
                                     {"name", owner.name},
                                     {"uid", owner.uid},
                                     {"controller", is_controller}});
}

kube::Request create_pod_request(const ObjectMeta& name, json::value pod) {
  complete_template(pod);
  pod.as_object().insert({{"apiVersion", "v1"}, {"kind", "Pod"}});
  return create_request(path_of("v1", "pods", name), json::serialize(pod));
}

}  // namespace muster::dialects
