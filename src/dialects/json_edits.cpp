#include "dialects/json_edits.h"

#include <algorithm>
#include <map>

#include <boost/json/parse.hpp>

#include "formats/limits.h"

namespace muster::dialects {

namespace json = boost::json;

namespace {

// Returns whether the items could be matched.
bool merge_items(json::array& base, const std::vector<formats::Value>& changes, ListMerge lists) {
  const auto has_name = [](const formats::Value& item) { return item.is_object() && item["name"]; };
  const bool by_name = lists.by_name && std::ranges::all_of(changes, has_name) &&
                       std::ranges::none_of(base, &std::string::empty, name_of_item);
  if (!by_name && !lists.by_position) return false;
  std::map<std::string, size_t> places;
  for (size_t index = 0; by_name && index < base.size(); ++index)
    places.emplace(name_of_item(base[index]), index);
  for (size_t index = 0; index < changes.size(); ++index) {
    const formats::Value& change = changes[index];
    const size_t place =
        by_name ? places.emplace(change["name"].text(), base.size()).first->second : index;
    overlay(place < base.size() ? base[place] : base.emplace_back(nullptr), change, lists);
  }
  return true;
}

}  // namespace

json::value copy_of(const formats::Value& value) {
  json::parse_options options;
  options.max_depth = formats::kMaxNesting;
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

std::string name_of_item(const json::value& item) {
  const json::value* name = item.is_object() ? item.get_object().if_contains("name") : nullptr;
  return name && name->is_string() ? std::string(name->get_string()) : "";
}

void append_items(json::object& parent, std::string_view key, const formats::Value& items) {
  for (const formats::Value& item : items.items()) list_in(parent, key).push_back(copy_of(item));
}

void overlay(json::value& base, const formats::Value& changes, ListMerge lists) {
  if (!changes) return;
  if (changes.is_object()) {
    for (const formats::Value& field : changes.fields())
      overlay(mapping_at(base, {})[field.key()], field, lists);
  } else if (!changes.is_array() || !base.is_array() ||
             !merge_items(base.get_array(), changes.items(), lists)) {
    base = copy_of(changes);
  }
}

}  // namespace muster::dialects
