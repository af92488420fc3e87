// Selects the builder for a kind, and builds the template of a driver's executors.
#include <boost/json/serialize.hpp>

#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/valid_template.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;

// Admission plugins are likely to require the same fields of the executors as of their driver.
void inherit_from_driver(const std::string& source, json::value& pod_template) {
  formats::JsonParser parser;
  const Value spec = parser.parse(source)["spec"];
  for (const char* key : {"tolerations", "serviceAccountName", "securityContext"})
    mapping_at(pod_template, {"spec"})[key] = copy_of(spec[key]);
  const std::vector<Value> containers = spec["containers"].items();
  if (containers.empty()) return;
  for (const char* key : {"image", "securityContext"})
    container_in(pod_template, "main").as_object()[key] = copy_of(containers[0][key]);
}

}  // namespace

PodTemplate decode_built(json::value pod_template) {
  complete_template(pod_template);
  formats::JsonParser parser;
  return decode_pod_template(parser.parse(json::serialize(pod_template)));
}

void build_template(TemplateBuilder builder, const PathContext& context, Role& role) {
  builder == TemplateBuilder::Spark ? build_spark_role(context.top, role)
                                    : build_flink_role(context.top, role);
  role.completions = role.minimum = role.replicas;
}

PodTemplate executor_template(const Pod& driver) {
  json::value pod_template;
  json::object& requests =
      mapping_at(container_in(pod_template, "main"), {"resources", "requests"});
  for (const auto& [name, amount] :
       driver.executors->requests.value_or(driver.spec.shape->requests)) {
    if (name != kPods) requests[name] = format_amount(name, amount);
  }
  // An invalid driver reports its own error.
  if (driver.spec.source && driver.spec.common->error.empty())
    inherit_from_driver(*driver.spec.source, pod_template);
  PodTemplate pods = decode_built(std::move(pod_template));
  PodShape shape = *pods.shape;
  shape.node_rules.tolerations = driver.spec.shape->node_rules.tolerations;
  pods.shape = std::make_shared<PodShape>(std::move(shape));
  pods.common.edit().scheduler = driver.spec.common->scheduler;
  pods.common.edit().priority = driver.spec.common->priority;
  return pods;
}

}  // namespace muster::dialects
