#include "dialects/frameworks/valid_template.h"

#include <set>
#include <string>
#include <string_view>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

// A container must name an image. This name cannot resolve to any registry.
constexpr std::string_view kUnknownImage = "muster.invalid/unknown";

void drop_nulls(json::object& mapping) {
  for (auto* field = mapping.begin(); field != mapping.end();) {
    if (field->value().is_object()) drop_nulls(field->value().get_object());
    field = field->value().is_null() ? mapping.erase(field) : std::next(field);
  }
}

// The API server defaults requests to limits in a pod, but not in a template. A resource that
// cannot be overcommitted needs a limit, and a CRD accepts a fraction only as a string.
void complete_resources(json::value& resources) {
  if (!resources.is_object()) return;
  json::object limits = mapping_at(resources, {"limits"});
  json::object requests = mapping_at(resources, {"requests"});
  for (auto* amounts : {&limits, &requests}) {
    for (auto& [name, amount] : *amounts) {
      if (amount.is_double()) amount = json::serialize(amount);
    }
  }
  for (const auto& [name, amount] : limits) requests.emplace(name, amount);
  for (const auto& [name, amount] : requests) {
    if (name.contains('/') || name.starts_with("hugepages-")) limits.emplace(name, amount);
  }
  resources.get_object()["limits"] = std::move(limits);
  resources.get_object()["requests"] = std::move(requests);
}

// A container may mount a volume that its controller adds only to the real pod.
void drop_unknown_volumes(json::value& uses, const std::set<std::string>& volumes) {
  if (!uses.is_array()) return;
  json::array known;
  for (json::value& use : uses.get_array()) {
    if (volumes.contains(name_of_item(use))) known.push_back(std::move(use));
  }
  uses = std::move(known);
}

void complete_container(json::object& container, const std::set<std::string>& volumes,
                        std::set<std::string>& names) {
  const json::string* name = container["name"].if_string();
  if (!name || name->empty() || !names.emplace(*name).second)
    container["name"] = *names.insert(fmt::format("unnamed-{}", names.size())).first;
  json::value& image = container["image"];
  if (image.is_null() || image == "") image = kUnknownImage;
  complete_resources(container["resources"]);
  for (const char* key : {"volumeMounts", "volumeDevices"})
    drop_unknown_volumes(container[key], volumes);
  drop_nulls(container);
}

}  // namespace

void complete_template(json::value& pod_template) {
  json::object& spec = mapping_at(pod_template, {"spec"});
  std::set<std::string> volumes;
  if (const json::array* list = spec["volumes"].if_array()) {
    for (const json::value& volume : *list) volumes.insert(name_of_item(volume));
  }
  std::set<std::string> names;
  for (const char* key : {"containers", "initContainers"}) {
    if (!spec[key].is_array()) continue;
    for (json::value& container : spec[key].get_array()) {
      if (container.is_object()) complete_container(container.get_object(), volumes, names);
    }
  }
  drop_nulls(pod_template.as_object());
}

}  // namespace muster::dialects
