// The pods of a SparkApplication. The operator passes `sparkConf` and then the typed fields to
// spark-submit, so the typed fields win. Both override the pod template, and the operator's webhook
// is applied last.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/properties.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;

// Spark counts in whole MiB.
Amount decode_spark_size(const Value& size, Amount absent, Amount bare_unit = kMebibyte) {
  if (!size) return absent;
  const std::optional<Amount> bytes = parse_jvm_size(size.text(), bare_unit);
  if (!bytes) reject_size(size);
  return *bytes / kMebibyte * kMebibyte;
}

class SparkRole {
 public:
  SparkRole(const Value& application, std::string name)
      : application_(application),
        spec_(application["spec"]),
        own_(spec_[name]),
        conf_(spec_["sparkConf"]),
        name_(std::move(name)) {}

  int count() const { return is_driver() ? 1 : initial_executors(); }

  json::value pod_template() const {
    json::value pods = copy_of(own_["template"]);
    add_metadata(pods);
    add_placing(mapping_at(pods, {"spec"}));
    add_volumes(mapping_at(pods, {"spec"}));
    json::value& main = container_in(pods, "spark-kubernetes-" + name_);
    overlay(main.as_object()["image"], first_present({own_["image"], spec_["image"]}));
    overlay(main.as_object()["securityContext"], own_["securityContext"]);
    add_resources(main);
    append_items(mapping_at(pods, {"spec"}), "initContainers", own_["initContainers"]);
    append_items(mapping_at(pods, {"spec"}), "containers", own_["sidecars"]);
    return pods;
  }

 private:
  bool is_driver() const { return name_ == "driver"; }
  bool is_of_type(std::string_view type) const {
    return equals_ignoring_case(spec_["type"].text(), type);
  }
  std::string spark_key(std::string_view rest) const {
    return fmt::format("spark.{}.{}", name_, rest);
  }
  std::string kubernetes_key(std::string_view rest) const {
    return fmt::format("spark.kubernetes.{}.{}", name_, rest);
  }
  // The typed field, or else the Spark setting of the same name.
  Value stated(std::string_view field) const {
    return first_present({own_[field], conf_[spark_key(field)]});
  }

  // The operator asks for one executor unless its own field turns dynamic allocation on.
  int initial_executors() const {
    const bool is_typed = spec_["dynamicAllocation"]["enabled"].boolean().value_or(false);
    int count = decode_int32(stated("instances"), 0, kMaxWorkloadPods, is_typed ? 0 : 1);
    if (!is_typed && !conf_["spark.dynamicAllocation.enabled"].boolean().value_or(false))
      return count;
    for (const std::string field : {"initialExecutors", "minExecutors"}) {
      const Value least = first_present({is_typed ? spec_["dynamicAllocation"][field] : Value(),
                                         conf_["spark.dynamicAllocation." + field]});
      count = std::max(count, decode_int32(least, 0, kMaxWorkloadPods, 0));
    }
    return count;
  }

  // The factor is the one field that the operator passes before `sparkConf`.
  Amount overhead(Amount heap) const {
    if (const Value size = stated("memoryOverhead")) return decode_spark_size(size, 0);
    const double factor =
        decode_number(first_present({conf_[spark_key("memoryOverheadFactor")],
                                     conf_["spark.kubernetes.memoryOverheadFactor"],
                                     spec_["memoryOverheadFactor"]}),
                      is_of_type("Python") || is_of_type("R") ? 0.4 : 0.1);
    const double share = std::min<double>(factor * static_cast<double>(heap), kMaxAmount);
    return std::max(static_cast<Amount>(share) / kMebibyte * kMebibyte,
                    decode_spark_size(conf_[spark_key("minMemoryOverhead")], 384 * kMebibyte));
  }

  Amount memory() const {
    const Amount heap = decode_spark_size(stated("memory"), 1024 * kMebibyte);
    Amount total = heap + overhead(heap);
    if (is_driver()) return total;
    if (is_of_type("Python")) total += decode_spark_size(conf_[spark_key("pyspark.memory")], 0);
    if (conf_["spark.memory.offHeap.enabled"].boolean().value_or(false))
      total += decode_spark_size(conf_["spark.memory.offHeap.size"], 0, 1);
    return total;
  }

  void add_resources(json::value& container) const {
    const Amount bytes = memory();
    const Value cores = first_present(
        {own_["coreRequest"], conf_[kubernetes_key("request.cores")], stated("cores")});
    json::object& requests = mapping_at(container, {"resources", "requests"});
    requests["cpu"] = cores ? cores.text() : "1";
    requests["memory"] = format_amount(kMemory, bytes);

    json::object& limits = mapping_at(container, {"resources", "limits"});
    limits["memory"] = format_amount(kMemory, decode_spark_size(own_["memoryLimit"], bytes));
    if (const Value most = first_present({own_["coreLimit"], conf_[kubernetes_key("limit.cores")]}))
      limits["cpu"] = most.text();
    for (const auto& [key, amount] : conf_.under(spark_key("resource."))) {
      if (!key.ends_with(".amount") || amount.text() == "0") continue;
      const std::string resource = key.substr(0, key.rfind('.'));
      const std::string vendor_key = spark_key("resource." + resource + ".vendor");
      if (!conf_[vendor_key]) amount.reject("needs " + vendor_key);
      limits[conf_[vendor_key].text() + '/' + resource] = amount.text();
    }
    const Value gpu = own_["gpu"];
    if (!gpu["name"].text().empty() && gpu["quantity"].integer() > 0)
      limits[gpu["name"].text()] = gpu["quantity"].text();
  }

  void add_settings(json::value& mapping, const std::string& prefix) const {
    for (const auto& [key, value] : conf_.under(prefix))
      mapping_at(mapping, {})[key] = value.text();
  }

  void add_metadata(json::value& pods) const {
    json::object& metadata = mapping_at(pods, {"metadata"});
    add_settings(metadata["labels"], kubernetes_key("label."));
    for (const Value& label : application_["metadata"]["labels"].fields()) {
      if (!label.key().starts_with("kueue.x-k8s.io/"))
        mapping_at(metadata["labels"], {})[label.key()] = label.text();
    }
    overlay(metadata["labels"], own_["labels"]);
    add_settings(metadata["annotations"], kubernetes_key("annotation."));
    overlay(metadata["annotations"], own_["annotations"]);
  }

  void add_placing(json::object& pod) const {
    add_settings(pod["nodeSelector"], "spark.kubernetes.node.selector.");
    overlay(pod["nodeSelector"], spec_["nodeSelector"]);
    add_settings(pod["nodeSelector"], kubernetes_key("node.selector."));
    overlay(pod["nodeSelector"], own_["nodeSelector"]);
    append_items(pod, "tolerations", own_["tolerations"]);
    const auto replace = [&](std::string_view key, const Value& value) {
      if (value) pod[key] = copy_of(value);
    };
    replace("schedulerName", first_present({spec_["batchScheduler"], own_["schedulerName"],
                                            conf_[kubernetes_key("scheduler.name")],
                                            conf_["spark.kubernetes.scheduler.name"]}));
    for (const char* key :
         {"affinity", "priorityClassName", "terminationGracePeriodSeconds", "hostNetwork"})
      replace(key, own_[key]);
    replace("serviceAccountName", own_["serviceAccount"]);
    replace("securityContext", own_["podSecurityContext"]);
    pod["restartPolicy"] = "Never";
  }

  // Spark makes a claim for each pod where the claim's name is OnDemand.
  void add_volumes(json::object& pod) const {
    std::set<std::string> mounted;
    for (const Value& mount : own_["volumeMounts"].items()) mounted.insert(mount["name"].text());
    for (const Value& volume : spec_["volumes"].items()) {
      if (mounted.contains(volume["name"].text()) &&
          volume["persistentVolumeClaim"]["claimName"].text() != "OnDemand")
        dialects::list_in(pod, "volumes").push_back(copy_of(volume));
    }
  }

  Value application_;
  Value spec_;
  Value own_;
  Properties conf_;
  std::string name_;
};

}  // namespace

void build_spark_role(const FieldRef& application, Role& role) {
  const SparkRole spark(application.value, role.name);
  role.replicas = spark.count();
  role.pods = decode_built(spark.pod_template());
  role.labels_at = application.keys;
  role.labels_at.insert(role.labels_at.end(), {"spec", role.name, "labels"});
}

}  // namespace muster::dialects
