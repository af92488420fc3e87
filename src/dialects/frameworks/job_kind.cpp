#include "dialects/frameworks/job_kind.h"

#include <algorithm>
#include <functional>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

void expect(const Value& map, std::initializer_list<std::string_view> known) {
  for (const std::string& field : fields_other_than(map, known)) {
    throw InputError(fmt::format("a JobKind has no field {}", field));
  }
}

// Parses the text, and names the field in any error.
template <typename Type, typename Text>
Type parse(const Value& field, const Text& text) {
  try {
    return Type(text);
  } catch (const InputError& error) {
    field.reject(error.what());
  }
}

FieldPath path_in(const Value& field) { return parse<FieldPath>(field, field.text()); }
CountRule count_in(const Value& field) {
  return parse<CountRule>(field, decode_one_or_more(field));
}

template <typename Type>
std::vector<Type> list_in(const Value& field) {
  std::vector<Type> list;
  for (const std::string& text : decode_one_or_more(field))
    list.push_back(parse<Type>(field, text));
  return list;
}

// The name goes into the paths of API requests, so its characters are restricted.
std::string name_in(const Value& description, std::string_view key, const std::string& name) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; };
  if (name.empty()) throw InputError(fmt::format("{} is missing", key));
  if (!std::ranges::all_of(name, is_plain) || !absl::ascii_isalnum(name[0]))
    description[key].reject(fmt::format("\"{}\" is not a name", name));
  return name;
}

std::string resources_in(const Value& resources) {
  expect(resources, {"requests", "limits"});
  for (const Value& amounts : resources.fields()) decode_resources(amounts);
  return resources ? resources.json() : "{}";
}

ContainerRule decode_container(const Value& container) {
  expect(container, {"name", "when", "resources", "resourcesFrom", "imageFrom"});
  return {name_in(container, "name", container["name"].text()),
          list_in<FieldTest>(container["when"]), resources_in(container["resources"]),
          path_in(container["resourcesFrom"]), path_in(container["imageFrom"])};
}

std::vector<ContainerRule> decode_containers(const Value& role) {
  std::vector<ContainerRule> containers;
  for (const Value& one : role["containers"].items()) containers.push_back(decode_container(one));
  for (const Value& one : role["initContainers"].items())
    containers.emplace_back(decode_container(one)).is_init = true;
  const std::vector<FieldTest> when = list_in<FieldTest>(role["sidecarIf"]);
  if (decode_resources(role["sidecar"]) != Resources{} && !when.empty()) {
    containers.push_back(
        {"added-sidecar", when, fmt::format(R"({{"requests":{}}})", role["sidecar"].json())});
  }
  return containers;
}

RoleRule decode_role(const Value& role) {
  expect(role, {"within",           "at",           "when",         "name",       "nameFrom",
                "template",         "replicas",     "less",         "size",       "completions",
                "minimum",          "elasticIf",    "laterIf",      "optional",   "labels",
                "nameLabel",        "replicaLabel", "firstReplica", "indexLabel", "unindexedIf",
                "replicaTopology",  "sidecar",      "sidecarIf",    "maximum",    "dependsOn",
                "restarts",         "stepLabel",    "clamped",      "containers", "initContainers",
                "defaultContainer", "required"});
  if (path_in(role["at"]).empty()) throw InputError("a role needs the field at");
  return {.within = path_in(role["within"]),
          .at = path_in(role["at"]),
          .when = list_in<FieldTest>(role["when"]),
          .name = role["name"].text(),
          .name_from = path_in(role["nameFrom"]),
          .templates = role["template"] ? list_in<FieldPath>(role["template"])
                                        : std::vector{FieldPath("template")},
          .replicas = count_in(role["replicas"]),
          .less = decode_int32(role["less"], 0, kMaxWorkloadPods, 0),
          .size = count_in(role["size"]),
          .completions = count_in(role["completions"]),
          .minimum = count_in(role["minimum"]),
          .maximum = count_in(role["maximum"]),
          .is_clamped = role["clamped"].boolean().value_or(false),
          .is_required = role["required"].boolean().value_or(false),
          .elastic_if = list_in<FieldTest>(role["elasticIf"]),
          .later_if = list_in<FieldTest>(role["laterIf"]),
          .depends_on = path_in(role["dependsOn"]),
          .optional = role["optional"].boolean().value_or(false),
          .restarts = role["restarts"].boolean().value_or(false),
          .labels = decode_labels(role["labels"]),
          .name_label = role["nameLabel"].text(),
          .replica_label = role["replicaLabel"].text(),
          .first_replica = count_in(role["firstReplica"]),
          .index_label = role["indexLabel"].text(),
          .step_label = role["stepLabel"].text(),
          .unindexed_if = list_in<FieldTest>(role["unindexedIf"]),
          .replica_topology = path_in(role["replicaTopology"]),
          .containers = decode_containers(role),
          .default_container = role["defaultContainer"]
                                   ? std::optional(decode_container(role["defaultContainer"]))
                                   : std::nullopt};
}

SubGroupRule decode_sub_groups(const Value& rule) {
  expect(rule, {"size", "label", "topology", "leaderExcludedIf"});
  if (rule["topology"] && !rule["label"]) rule.reject("topology needs a label");
  return {count_in(rule["size"]), rule["label"].text(), list_in<FieldPath>(rule["topology"]),
          list_in<FieldTest>(rule["leaderExcludedIf"])};
}

void decode_api(const Value& description, JobKind& kind) {
  const std::string name = name_in(description, "name", description["name"].text());
  const std::string group = name_in(description, "group", description["group"].text());
  const Value plural = description["plural"];
  std::vector<FieldKeys> suspend_at;
  suspend_at.reserve(kind.suspend.size());
  for (const FieldPath& path : kind.suspend) suspend_at.push_back(path.find({}).keys);
  kind.api = std::make_shared<ApiResource>(
      name, group,
      name_in(description, "plural", plural ? plural.text() : absl::AsciiStrToLower(name) + 's'),
      std::move(suspend_at), path_in(description["managedBy"]).find({}).keys);
  for (const Value& field : {description["suspend"], description["managedBy"]}) {
    for (const std::string& path : decode_one_or_more(field)) {
      if (path.find_first_of("*|") != std::string::npos) field.reject("must be one field");
    }
  }
  if (description["managedBy"] && kind.suspend.empty())
    description["managedBy"].reject("needs suspend");
  kind.versions = decode_one_or_more(description["versions"]);
  if (kind.versions.empty()) throw InputError("versions is missing");
  for (const std::string& version : kind.versions) name_in(description, "versions", version);
}

void check(const JobKind& kind) {
  const bool lists_roles = kind.builder == TemplateBuilder::None ||
                           kind.builder == TemplateBuilder::Spark ||
                           kind.builder == TemplateBuilder::Flink;
  if (lists_roles && kind.roles.empty()) throw InputError("roles is missing");
  if (kind.found_by_label && kind.name_label.empty())
    throw InputError("foundByLabel needs a nameLabel");
  if ((kind.gang == GangMode::PerReplica) == kind.gang_label.empty())
    throw InputError("gang: PerReplica and gangLabel need each other");
  if (kind.gang != GangMode::Whole && !kind.suspend.empty())
    throw InputError("only a kind that is one gang can have suspend");
}

std::vector<std::shared_ptr<const JobKind>> read_built_in() {
  std::vector<std::shared_ptr<const JobKind>> kinds;
  formats::read_documents(
      built_in_descriptions(), "deploy/kinds",
      [&](const Value& description, const formats::Origin& /*origin*/) {
        kinds.push_back(std::make_shared<JobKind>(decode_job_kind(description)));
      });
  return kinds;
}

}  // namespace

JobKind decode_job_kind(const Value& description) {
  expect(description,
         {"apiVersion",    "kind",      "name",          "group",     "versions",  "plural",
          "builder",       "gang",      "gangs",         "gangLabel", "suspend",   "suspendIf",
          "ignoredIf",     "succeeded", "failed",        "resizes",   "nameLabel", "foundByLabel",
          "labels",        "topology",  "priorityClass", "deadline",  "roles",     "managedBy",
          "fixedPodNames", "subGroups", "resumesParts",  "endsIf",    "resizesIf"});
  JobKind kind{
      .builder = decode_choice<TemplateBuilder>(description, "builder",
                                                {{"", TemplateBuilder::None},
                                                 {"Spark", TemplateBuilder::Spark},
                                                 {"Flink", TemplateBuilder::Flink},
                                                 {"TrainJob", TemplateBuilder::TrainJob},
                                                 {"AppWrapper", TemplateBuilder::AppWrapper},
                                                 {"Volcano", TemplateBuilder::Volcano}}),
      .gang = decode_choice<GangMode>(description, "gang",
                                      {{"", GangMode::Whole},
                                       {"Whole", GangMode::Whole},
                                       {"PerReplica", GangMode::PerReplica},
                                       {"IfQueued", GangMode::IfQueued},
                                       {"None", GangMode::None}}),
      .gangs = count_in(description["gangs"]),
      .gang_label = description["gangLabel"].text(),
      .suspend = list_in<FieldPath>(description["suspend"]),
      .suspend_if = list_in<FieldTest>(description["suspendIf"]),
      .resumes_parts = description["resumesParts"].boolean().value_or(false),
      .ends_if = list_in<FieldTest>(description[description["endsIf"] ? "endsIf" : "suspendIf"]),
      .ignored_if = list_in<FieldTest>(description["ignoredIf"]),
      .succeeded = list_in<FieldTest>(description["succeeded"]),
      .failed = list_in<FieldTest>(description["failed"]),
      .resizes = description["resizes"].boolean().value_or(false),
      .resizes_if = list_in<FieldTest>(description["resizesIf"]),
      .has_fixed_pod_names = description["fixedPodNames"].boolean().value_or(false),
      .name_label = description["nameLabel"].text(),
      .found_by_label = description["foundByLabel"].boolean().value_or(false),
      .labels = decode_labels(description["labels"]),
      .topology = list_in<FieldPath>(description["topology"]),
      .priority_class = path_in(description["priorityClass"]),
      .deadline = path_in(description["deadline"]),
      .sub_groups = decode_sub_groups(description["subGroups"])};
  std::erase_if(kind.suspend, std::mem_fn(&FieldPath::empty));
  decode_api(description, kind);
  if (!description["succeeded"]) kind.succeeded = {FieldTest("condition:Succeeded")};
  if (!description["failed"]) kind.failed = {FieldTest("condition:Failed")};
  for (const Value& role : description["roles"].items()) kind.roles.push_back(decode_role(role));
  check(kind);
  return kind;
}

JobKinds::JobKinds(const Settings& settings) {
  static const std::vector<std::shared_ptr<const JobKind>> built_in = read_built_in();
  all_ = built_in;
  formats::JsonParser parser;
  for (const std::string& description : settings.job_kinds) {
    auto kind = std::make_shared<JobKind>(decode_job_kind(parser.parse(description)));
    std::erase_if(all_, [&](const auto& other) { return other->api->type == kind->api->type; });
    all_.push_back(std::move(kind));
  }
}

const JobKind* JobKinds::find(std::string_view type) const {
  const auto found =
      std::ranges::find_if(all_, [&](const auto& kind) { return kind->api->type == type; });
  return found == all_.end() ? nullptr : found->get();
}

}  // namespace muster::dialects
