#include "dialects/frameworks/operator_containers.h"

#include <algorithm>
#include <utility>

#include <boost/json/serialize.hpp>

#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

bool is_added(const ContainerRule& rule, const PathContext& context) {
  return rule.when.empty() || any_holds(rule.when, context);
}

json::object container_from(const ContainerRule& rule, const PathContext& context,
                            const std::string& usual_image) {
  formats::JsonParser parser;
  const formats::Value own = rule.resources_from.find(context).value;
  const formats::Value image = rule.image_from.find(context).value;
  return {{"name", rule.name},
          {"image", image ? image.text() : usual_image},
          {"resources", copy_of(own ? own : parser.parse(rule.resources))}};
}

void replace_template(const json::value& pod_template, Role& role) {
  const Resources stated = role.pods.shape ? role.pods.shape->requests : Resources{};
  formats::JsonParser parser;
  role.pods = decode_pod_template(parser.parse(json::serialize(pod_template)), role.size);
  for (const auto& [resource, amount] : role.pods.shape->requests) {
    if (stated[resource] == 0 && resource != kPods) role.implied_resources.push_back(resource);
  }
}

}  // namespace

void read_template_or_default(const formats::Value& stated, const ContainerRule& rule,
                              const PathContext& context, Role& role) {
  json::value pod_template;
  json::object& spec = mapping_at(pod_template, {"spec"});
  spec["restartPolicy"] = "Never";
  list_in(spec, "containers").push_back(container_from(rule, context, ""));
  replace_template(pod_template, role);
  role.has_default_template = !stated;
  if (!stated) return;
  // The operator's webhook writes the default into the object, so an equal template is still
  // implied.
  const PodTemplate usual = std::exchange(role.pods, decode_pod_template(stated, role.size));
  if (role.pods.shape->requests != usual.shape->requests) role.implied_resources.clear();
}

void add_containers(const RoleRule& rule, const PathContext& context, Role& role) {
  const auto applies = [&](const ContainerRule& one) { return is_added(one, context); };
  if (std::ranges::none_of(rule.containers, applies) || !role.pods.common->error.empty() ||
      !role.pods.source)
    return;
  formats::JsonParser parser;
  const formats::Value source = parser.parse(*role.pods.source);
  const formats::Value stated = source["spec"];
  const std::string image = stated["containers"].items().at(0)["image"].text();
  json::value pod_template = copy_of(source);
  for (const ContainerRule& container : rule.containers) {
    if (!applies(container)) continue;
    // Keeps the field's name in the letter case that the user typed.
    const std::string_view list = container.is_init ? "initContainers" : "containers";
    list_in(mapping_at(pod_template, {"spec"}), stated[list] ? stated[list].key() : list)
        .push_back(container_from(container, context, image));
  }
  replace_template(pod_template, role);
}

}  // namespace muster::dialects
