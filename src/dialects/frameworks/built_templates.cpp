// The pods of Spark and Flink, sized as those programs size them.
#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using objects::Value;

constexpr Amount kMebibyte = Amount{1} << 20;

// As the JVM writes sizes, in which "512m" is 512 MiB.
Amount decode_size(const Value& value, Amount bare_unit, Amount absent) {
  if (!value) return absent;
  const std::string text = absl::AsciiStrToLower(value.text());
  const size_t unit = std::min(text.find_first_of("bkmgt"), text.size());
  double number = 0;
  if (!absl::SimpleAtod(text.substr(0, unit), &number) || !(number >= 0))
    value.reject(fmt::format("\"{}\" is not a size such as 512m or 4g", value.text()));
  const Amount scale = unit == text.size()
                           ? bare_unit
                           : Amount{1} << (10 * std::string_view("bkmgt").find(text[unit]));
  return static_cast<Amount>(std::min<double>(number * static_cast<double>(scale), kMaxAmount));
}

Amount spark_memory(const Value& role, const Value& application) {
  constexpr Amount kLeastOverhead = 384 * kMebibyte;
  const std::string language = absl::AsciiStrToLower(application["type"].text());
  const double factor = decode_number(application["memoryOverheadFactor"],
                                      language == "python" || language == "r" ? 0.4 : 0.1);
  const Amount heap = decode_size(role["memory"], kMebibyte, 1024 * kMebibyte);
  const double share = std::min<double>(factor * static_cast<double>(heap), kMaxAmount);
  const Amount usual = std::max(kLeastOverhead, static_cast<Amount>(share) / kMebibyte * kMebibyte);
  return heap + decode_size(role["memoryOverhead"], kMebibyte, usual);
}

json::value spark_template(const Value& role, const Value& application) {
  json::value pods = copy_of(role["template"]);
  for (const char* key : {"labels", "annotations"})
    overlay(mapping_at(pods, {"metadata"})[key], role[key]);
  json::object& spec = mapping_at(pods, {"spec"});
  overlay(spec["nodeSelector"], application["nodeSelector"]);
  overlay(spec["schedulerName"], application["batchScheduler"]);
  for (const char* key : {"nodeSelector", "tolerations", "affinity", "schedulerName",
                          "priorityClassName", "terminationGracePeriodSeconds", "initContainers"}) {
    if (role[key]) overlay(spec[key], role[key]);
  }
  json::object& requests = mapping_at(container_in(pods, "spark"), {"resources", "requests"});
  const Value cpu = role["coreRequest"] ? role["coreRequest"] : role["cores"];
  requests["cpu"] = cpu ? cpu.text() : "1";
  requests["memory"] = format_amount(kMemory, spark_memory(role, application));
  if (const Value gpu = role["gpu"]) requests[gpu["name"].text()] = gpu["quantity"].text();
  for (const Value& sidecar : role["sidecars"].items())
    mapping_at(pods, {"spec"})["containers"].as_array().push_back(copy_of(sidecar));
  return pods;
}

json::value flink_template(const Value& role, const Value& deployment) {
  json::value pods = copy_of(deployment["podTemplate"]);
  overlay(pods, role["podTemplate"]);
  json::value& main = container_in(pods, "flink-main-container");
  for (const Value& own : role["podTemplate"]["spec"]["containers"].items()) {
    if (own["name"].text() == "flink-main-container") overlay(main, own);
  }
  json::object& requests = mapping_at(main, {"resources", "requests"});
  const Value resource = role["resource"];
  requests["cpu"] = resource["cpu"] ? resource["cpu"].text() : "1";
  requests["memory"] = format_amount(kMemory, decode_size(resource["memory"], 1, 0));
  return pods;
}

int task_managers(const Value& deployment) {
  const int64_t tasks = decode_integer(deployment["job"]["parallelism"], 0, kMaxWorkloadPods, 1);
  const int64_t slots = decode_integer(
      deployment["flinkConfiguration"]["taskmanager.numberOfTaskSlots"], 1, kMaxWorkloadPods, 1);
  return deployment["job"] ? static_cast<int>((tasks + slots - 1) / slots) : 0;
}

}  // namespace

PodTemplate decode_built(const json::value& pod_template) {
  objects::JsonParser parser;
  return decode_pod_template(parser.parse(json::serialize(pod_template)));
}

void build_template(Builder builder, const Setting& setting, Role& role) {
  const Value& own = setting.here.value;
  const Value spec = setting.top.value["spec"];
  role.labels_at = setting.here.keys;
  if (builder == Builder::Spark) {
    role.pods = decode_built(spark_template(own, spec));
  } else {
    role.pods = decode_built(flink_template(own, spec));
    role.labels_at.insert(role.labels_at.end(), {"podTemplate", "metadata"});
    if (role.later && !own["replicas"]) role.minimum = role.replicas = task_managers(spec);
  }
  role.labels_at.emplace_back("labels");
}

PodTemplate template_for_followers(const Pod& driver) {
  json::value pod_template;
  json::object& requests =
      mapping_at(container_in(pod_template, "main"), {"resources", "requests"});
  for (const auto& [name, amount] :
       driver.followers->requests.value_or(driver.spec.shape->requests)) {
    if (name != kPods) requests[name] = format_amount(name, amount);
  }
  PodTemplate pods = decode_built(pod_template);
  PodShape shape = *pods.shape;
  shape.node_rules.tolerations = driver.spec.shape->node_rules.tolerations;
  pods.shape = std::make_shared<PodShape>(std::move(shape));
  pods.common.edit().scheduler = driver.spec.common->scheduler;
  pods.common.edit().priority = driver.spec.common->priority;
  return pods;
}

}  // namespace muster::dialects
