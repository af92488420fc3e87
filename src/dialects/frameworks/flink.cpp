// The pods of a FlinkDeployment. The operator's typed fields override `flinkConfiguration`, which
// overrides the pod template.
#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/properties.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;

constexpr std::string_view kFlinkContainer = "flink-main-container";

// The operator reads a value that is not a Flink size, such as 1.5Gi, as a Kubernetes quantity.
Amount decode_flink_size(const Value& size, Amount absent) {
  if (!size) return absent;
  if (const std::optional<Amount> bytes = parse_jvm_size(size.text(), 1)) return *bytes;
  std::string quantity =
      absl::StrReplaceAll(absl::AsciiStrToUpper(size.text()), {{" ", ""}, {"I", "i"}});
  if (quantity.ends_with('B')) quantity.pop_back();
  const std::optional<Amount> bytes = parse_amount(kMemory, quantity);
  if (!bytes) reject_size(size);
  return *bytes;
}

// Reads "a;b", or a list.
std::vector<std::string> decode_flink_list(const Value& list) {
  std::vector<std::string> items;
  for (const std::string& text : decode_one_or_more(list)) {
    for (const absl::string_view item : absl::StrSplit(text, ';', absl::SkipWhitespace()))
      items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

// Reads "a:1,b:2", or "{a: 1, b: '2'}".
json::object parse_flink_map(const std::string& text) {
  const auto bare = [](std::string_view word) {
    constexpr std::string_view kWrapping = " \t\n{}'\"";
    word.remove_prefix(std::min(word.find_first_not_of(kWrapping), word.size()));
    return word.substr(0, word.find_last_not_of(kWrapping) + 1);
  };
  json::object map;
  const std::vector<std::string> entries = absl::StrSplit(text, ',');
  for (const std::string_view entry : entries) {
    if (const size_t colon = entry.find(':'); colon != std::string_view::npos)
      map[bare(entry.substr(0, colon))] = bare(entry.substr(colon + 1));
  }
  return map;
}

// Any container of another name is a sidecar, even the only one.
json::value& flink_container_in(json::value& pods) {
  json::array& containers = dialects::list_in(mapping_at(pods, {"spec"}), "containers");
  auto* const found = std::ranges::find(containers, kFlinkContainer, name_of_item);
  if (found != containers.end()) return *found;
  return containers.emplace_back(json::object{{"name", kFlinkContainer}});
}

class FlinkRole {
 public:
  FlinkRole(const Value& deployment, std::string name)
      : name_(std::move(name)),
        spec_(deployment["spec"]),
        status_(deployment["status"]),
        own_(spec_[field()]),
        conf_(spec_["flinkConfiguration"]) {}

  int count() const {
    if (is_gone()) return 0;
    if (!is_job_manager()) return task_managers();
    const Value replicas = own_ ? own_["replicas"] : conf_[kubernetes_key("replicas")];
    return decode_int32(replicas, 1, kMaxWorkloadPods, 1);
  }

  json::value pod_template() const {
    const bool by_name =
        conf_["kubernetes.operator.pod-template.merge-arrays-by-name"].boolean().value_or(false);
    json::value pods = copy_of(spec_["podTemplate"]);
    overlay(pods, own_["podTemplate"], {.by_name = by_name, .by_position = true});
    for (const char* key : {"labels", "annotations"})
      add_map(mapping_at(pods, {"metadata"})[key], kubernetes_key(key));
    add_placing(mapping_at(pods, {"spec"}));
    json::value& main = flink_container_in(pods);
    overlay(main.as_object()["image"], spec_["image"]);
    add_cpu_and_memory(main);
    add_other_resources(main);
    return pods;
  }

  // Uses the shared template if the role has no field, since adding one would reset its pod count.
  FieldKeys template_at() const {
    return own_ ? FieldKeys{"spec", field(), "podTemplate"} : FieldKeys{"spec", "podTemplate"};
  }

 private:
  bool is_job_manager() const { return name_ == "jobmanager"; }
  bool is_standalone() const { return equals_ignoring_case(spec_["mode"].text(), "standalone"); }
  std::string field() const { return is_job_manager() ? "jobManager" : "taskManager"; }
  std::string kubernetes_key(std::string_view rest) const {
    return fmt::format("kubernetes.{}.{}", name_, rest);
  }
  int slots() const {
    return decode_int32(conf_["taskmanager.numberOfTaskSlots"], 1, kMaxWorkloadPods, 1);
  }

  // A suspended job keeps running until it has a savepoint, and its job manager may stay longer.
  bool is_gone() const {
    if (!equals_ignoring_case(spec_["job"]["state"].text(), "suspended")) return false;
    const std::string manager = status_["jobManagerDeploymentStatus"].text();
    if (manager.empty() || manager == "MISSING") return true;
    return !is_job_manager() && !is_standalone() &&
           status_["jobStatus"]["state"].text() != "RUNNING";
  }

  // A native session cluster has no task managers until a job is submitted to it.
  int task_managers() const {
    if (!spec_["job"] && !is_standalone()) return 0;
    if (own_["replicas"] || !spec_["job"])
      return decode_int32(own_["replicas"], 0, kMaxWorkloadPods, 1);
    return (parallelism() + slots() - 1) / slots();
  }

  int parallelism() const {
    const std::string key = "pipeline.jobvertex-parallelism-overrides";
    json::value overrides = json::object();
    if (is_standalone()) add_map(overrides, key);
    int most = 0;
    for (const auto& [vertex, text] : overrides.as_object()) {
      int tasks = 0;
      if (!absl::SimpleAtoi(text.as_string().c_str(), &tasks) || tasks > kMaxWorkloadPods)
        throw formats::InputError(fmt::format("{}: {} has no parallelism", key, vertex));
      most = std::max(most, tasks);
    }
    return most > 0 ? most : decode_int32(spec_["job"]["parallelism"], 1, kMaxWorkloadPods, 1);
  }

  // A map can be written as one setting, or as one setting for each key.
  void add_map(json::value& mapping, const std::string& key) const {
    for (const auto& [name, value] : conf_.under(key + '.'))
      mapping_at(mapping, {})[name] = value.text();
    for (const auto& [name, value] : parse_flink_map(conf_[key].text()))
      mapping_at(mapping, {})[name] = value;
  }

  void add_placing(json::object& pod) const {
    add_map(pod["nodeSelector"], kubernetes_key("node-selector"));
    overlay(pod["serviceAccountName"], spec_["serviceAccount"]);
    for (const std::string& text : decode_flink_list(conf_[kubernetes_key("tolerations")])) {
      json::object toleration = parse_flink_map(text);
      json::value* lasts = toleration.if_contains("tolerationSeconds");
      if (int64_t seconds = 0; lasts && absl::SimpleAtoi(lasts->as_string().c_str(), &seconds))
        *lasts = seconds;
      dialects::list_in(pod, "tolerations").push_back(std::move(toleration));
    }
  }

  // Any value in `resources` disables the whole of the older field `resource`.
  Value former_resource() const {
    const Value resources = own_["resources"];
    const bool is_replaced =
        !resources["requests"].fields().empty() || !resources["limits"].fields().empty();
    return is_replaced ? Value() : own_["resource"];
  }

  Value stated(std::string_view resource) const {
    return first_present({own_["resources"]["requests"][resource],
                          own_["resources"]["limits"][resource], former_resource()[resource]});
  }

  Amount cpu() const {
    const Value cores = first_present(
        {is_job_manager() || is_standalone() ? Value() : conf_["taskmanager.cpu.cores"],
         stated(kCpu), conf_[kubernetes_key("cpu.amount")], conf_[kubernetes_key("cpu")]});
    return from_units(kCpu, decode_number(cores, is_job_manager() ? 1 : slots()));
  }

  // If only Flink's own memory is stated, the JVM's metaspace and overhead are added to it.
  Amount memory() const {
    const auto context = [&](const char* rest) { return conf_[name_ + ".memory." + rest]; };
    const Value whole = first_present({stated(kMemory), context("process.size")});
    if (whole || !context("flink.size")) return decode_flink_size(whole, 0);
    const Amount rest = decode_flink_size(context("flink.size"), 0) +
                        decode_flink_size(context("jvm-metaspace.size"), 256 * kMebibyte);
    const double fraction = decode_number(context("jvm-overhead.fraction"), 0.1);
    if (fraction >= 1) context("jvm-overhead.fraction").reject("must be less than 1");
    const Amount share = from_units(kMemory, static_cast<double>(rest) * fraction / (1 - fraction));
    const Amount least = decode_flink_size(context("jvm-overhead.min"), 192 * kMebibyte);
    const Amount most = decode_flink_size(context("jvm-overhead.max"), 1024 * kMebibyte);
    return rest + std::max(least, std::min(share, most));
  }

  Amount limit(std::string_view resource, Amount request) const {
    if (const Value most = own_["resources"]["limits"][resource]) {
      return std::max(request, resource == kCpu ? from_units(kCpu, decode_number(most, 0))
                                                : decode_flink_size(most, 0));
    }
    const Value factor = conf_[kubernetes_key(fmt::format("{}.limit-factor", resource))];
    return from_units(resource, to_units(resource, request) * decode_number(factor, 1));
  }

  void add_cpu_and_memory(json::value& container) const {
    for (const auto& [resource, request] :
         {std::pair(kCpu, cpu()), std::pair(kMemory, memory() / kMebibyte * kMebibyte)}) {
      mapping_at(container, {"resources", "requests"})[resource] = format_amount(resource, request);
      mapping_at(container, {"resources", "limits"})[resource] =
          format_amount(resource, limit(resource, request));
    }
  }

  void add_other_resources(json::value& container) const {
    for (const char* list : {"requests", "limits"}) {
      json::object& amounts = mapping_at(container, {"resources", list});
      for (const Value& amount : own_["resources"][list].fields()) {
        if (amount.key() != kCpu && amount.key() != kMemory) amounts[amount.key()] = amount.text();
      }
      if (const std::string disk = former_resource()["ephemeralStorage"].text(); !disk.empty())
        amounts["ephemeral-storage"] = disk;
      if (is_job_manager() || is_standalone()) continue;
      for (const std::string& name : decode_flink_list(conf_["external-resources"])) {
        const Value key = conf_["external-resource." + name + ".kubernetes.config-key"];
        const Value amount = conf_["external-resource." + name + ".amount"];
        if (key && amount) amounts[key.text()] = amount.text();
      }
    }
  }

  std::string name_;
  Value spec_;
  Value status_;
  Value own_;
  Properties conf_;
};

}  // namespace

void build_flink_role(const FieldRef& deployment, Role& role) {
  const FlinkRole flink(deployment.value, role.name);
  role.replicas = flink.count();
  role.pods = decode_built(flink.pod_template());
  role.labels_at = deployment.keys;
  std::ranges::move(flink.template_at(), std::back_inserter(role.labels_at));
  role.labels_at.insert(role.labels_at.end(), {"metadata", "labels"});
}

}  // namespace muster::dialects
