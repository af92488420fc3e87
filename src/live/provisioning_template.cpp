#include "live/provisioning_template.h"

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/frameworks/json_edits.h"

namespace muster::live {
namespace {

namespace json = boost::json;

// No pod is ever made of the template, so nothing pulls it.
constexpr std::string_view kUnknownImage = "muster.invalid/unknown";

json::object only_fields(const json::value& mapping, std::initializer_list<std::string_view> keys) {
  json::object kept;
  for (const std::string_view key : keys) {
    const json::value* field =
        mapping.is_object() ? mapping.get_object().if_contains(key) : nullptr;
    if (field && !field->is_null() && *field != "") kept[key] = *field;
  }
  return kept;
}

// A pod is given its limits as requests, and a template is not. What cannot be overcommitted must
// have a limit.
void complete_resources(json::value& resources) {
  json::object limits = dialects::mapping_at(resources, {"limits"});
  json::object& requests = dialects::mapping_at(resources, {"requests"});
  for (const auto& [name, amount] : limits) requests.emplace(name, amount);
  for (const auto& [name, amount] : requests) {
    if (name.contains('/') || name.starts_with("hugepages-")) limits.emplace(name, amount);
  }
  resources.as_object()["limits"] = std::move(limits);
}

// On the host's network, every port is the host's.
json::array host_ports(const json::value& ports, bool is_on_host) {
  json::array kept;
  for (const json::value& port : ports.is_array() ? ports.get_array() : json::array()) {
    json::object fields = only_fields(port, {"containerPort", "hostPort", "hostIP", "protocol"});
    if (is_on_host || fields.contains("hostPort")) kept.push_back(std::move(fields));
  }
  return kept;
}

void trim_containers(json::object& spec) {
  const bool is_on_host = spec.contains("hostNetwork") && spec.at("hostNetwork") == true;
  std::set<std::string> names;
  for (const char* list : {"containers", "initContainers"}) {
    for (json::value& container : dialects::list_in(spec, list)) {
      json::object kept =
          only_fields(container, {"name", "image", "resources", "ports", "restartPolicy"});
      const json::string* name = kept["name"].if_string();
      if (!name || !names.emplace(*name).second)
        kept["name"] = *names.insert(fmt::format("unnamed-{}", names.size())).first;
      kept.emplace("image", kUnknownImage);
      complete_resources(kept["resources"]);
      kept["ports"] = host_ports(kept["ports"], is_on_host);
      container = std::move(kept);
    }
  }
}

}  // namespace

json::object provisioning_template(json::object pods) {
  json::object spec =
      only_fields(pods["spec"], {"containers", "initContainers", "resources", "overhead",
                                 "resourceClaims", "volumes", "nodeSelector", "affinity",
                                 "tolerations", "topologySpreadConstraints", "hostNetwork", "os",
                                 "runtimeClassName", "priorityClassName", "schedulerName"});
  trim_containers(spec);
  return {{"metadata", only_fields(pods["metadata"], {"labels", "annotations"})},
          {"spec", std::move(spec)}};
}

}  // namespace muster::live
