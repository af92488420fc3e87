#include "dialects/autoscaling/provisioning_template.h"

#include <initializer_list>
#include <string_view>
#include <utility>

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "dialects/frameworks/valid_template.h"
#include "dialects/json_edits.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

json::object only_fields(const json::value& mapping, std::initializer_list<std::string_view> keys) {
  json::object kept;
  for (const std::string_view key : keys) {
    const json::value* field =
        mapping.is_object() ? mapping.get_object().if_contains(key) : nullptr;
    if (field && !field->is_null() && *field != "") kept[key] = *field;
  }
  return kept;
}

// With hostNetwork, every port is a host port.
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
  for (const char* list : {"containers", "initContainers"}) {
    for (json::value& container : list_in(spec, list)) {
      json::object kept =
          only_fields(container, {"name", "image", "resources", "ports", "restartPolicy"});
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
  json::value trimmed = {{"metadata", only_fields(pods["metadata"], {"labels", "annotations"})},
                         {"spec", std::move(spec)}};
  complete_template(trimmed);
  return std::move(trimmed).as_object();
}

}  // namespace muster::dialects
