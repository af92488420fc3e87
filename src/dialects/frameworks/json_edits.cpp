#include "dialects/frameworks/json_edits.h"

#include <boost/json/parse.hpp>

#include "objects/limits.h"

namespace muster::dialects {

namespace json = boost::json;

json::value copy_of(const objects::Value& value) {
  json::parse_options options;
  options.max_depth = objects::kMaxNesting;
  json::error_code error;
  json::value copy = json::parse(value.json(), error, {}, options);
  if (error) value.reject(error.message());
  return copy;
}

json::object& mapping_at(json::value& top, std::initializer_list<std::string_view> keys) {
  const auto open = [](json::value& value) {
    return value.is_object() ? &value.get_object() : &value.emplace_object();
  };
  json::object* mapping = open(top);
  for (const std::string_view key : keys) mapping = open((*mapping)[key]);
  return *mapping;
}

json::value& field_at(json::value& top, std::span<const std::string> keys) {
  json::value* field = &top;
  for (const std::string& key : keys) field = &mapping_at(*field, {})[key];
  return *field;
}

json::array& list_in(json::object& parent, std::string_view key) {
  json::value& list = parent[key];
  return list.is_array() ? list.get_array() : list.emplace_array();
}

json::value& container_in(json::value& pod_template, std::string_view name) {
  json::array& containers = list_in(mapping_at(pod_template, {"spec"}), "containers");
  for (json::value& container : containers) {
    if (mapping_at(container, {})["name"] == json::string(name)) return container;
  }
  if (containers.empty()) containers.emplace_back(json::object{{"name", name}});
  return containers.front();
}

void overlay(json::value& base, const objects::Value& changes) {
  if (!changes) return;
  if (!changes.is_object()) {
    base = copy_of(changes);
    return;
  }
  for (const objects::Value& field : changes.fields()) {
    json::value& known = mapping_at(base, {})[field.key()];
    if (!known.is_array() || !field.key().ends_with("ontainers")) overlay(known, field);
  }
}

}  // namespace muster::dialects
