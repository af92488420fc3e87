#include "dialects/frameworks/valid_template.h"

#include <set>
#include <string>
#include <string_view>

#include <boost/json/serialize.hpp>

#include "dialects/frameworks/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

// No pod is ever run from such a template, but a container must name an image.
constexpr std::string_view kUnknownImage = "unknown";

void drop_nulls(json::object& mapping) {
  for (auto* field = mapping.begin(); field != mapping.end();) {
    if (field->value().is_object()) drop_nulls(field->value().get_object());
    field = field->value().is_null() ? mapping.erase(field) : std::next(field);
  }
}

// A resource that cannot be overcommitted needs a limit, and a CRD takes a fraction only as text.
void complete_resources(json::value& container) {
  if (!container.as_object()["resources"].is_object()) return;
  json::object requests = mapping_at(container, {"resources", "requests"});
  for (auto& [name, amount] : requests) {
    if (amount.is_double()) amount = json::serialize(amount);
    if (name.contains('/') || name.starts_with("hugepages-"))
      mapping_at(container, {"resources", "limits"}).emplace(name, amount);
  }
  mapping_at(container, {"resources"})["requests"] = std::move(requests);
}

// A container may mount a volume that its controller adds only to the real pod.
void drop_unknown_mounts(json::value& container, const std::set<std::string>& volumes) {
  json::array* mounts = container.as_object()["volumeMounts"].if_array();
  if (!mounts) return;
  json::array known;
  for (json::value& mount : *mounts) {
    if (volumes.contains(name_of_item(mount))) known.push_back(std::move(mount));
  }
  *mounts = std::move(known);
}

}  // namespace

void complete_template(json::value& pod_template) {
  json::object& spec = mapping_at(pod_template, {"spec"});
  std::set<std::string> volumes;
  if (const json::array* list = spec["volumes"].if_array()) {
    for (const json::value& volume : *list) volumes.insert(name_of_item(volume));
  }
  for (const char* key : {"initContainers", "containers"}) {
    if (!spec[key].is_array()) continue;
    for (json::value& container : spec[key].get_array()) {
      if (!container.is_object()) continue;
      json::value& image = container.get_object()["image"];
      if (image.is_null() || image == "") image = kUnknownImage;
      complete_resources(container);
      drop_unknown_mounts(container, volumes);
      drop_nulls(container.get_object());
    }
  }
  drop_nulls(pod_template.as_object());
}

}  // namespace muster::dialects
