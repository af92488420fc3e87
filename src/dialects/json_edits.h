#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "formats/value.h"

// Helpers for building a JSON manifest from parts of others.
namespace muster::dialects {

// Null for a value that is absent.
boost::json::value copy_of(const formats::Value& value);

template <typename Entries>
boost::json::object mapping_of(const Entries& entries) {
  boost::json::object mapping;
  for (const auto& [key, value] : entries) mapping[key] = value;
  return mapping;
}

// The mapping at this path. It is created if it is missing, and replaces a value of another type.
boost::json::object& mapping_at(boost::json::value& top,
                                std::initializer_list<std::string_view> keys);

// The field at this path. It is created as null if it is missing.
boost::json::value& field_at(boost::json::value& top, std::span<const std::string> keys);

// The list in this field. It is created if it is missing, and replaces a value of another type.
boost::json::array& list_in(boost::json::object& parent, std::string_view key);

// The container of this name, or else the first. One is created if the template has none.
boost::json::value& container_in(boost::json::value& pod_template, std::string_view name);

// The `name` of a list item, or an empty string.
std::string name_of_item(const boost::json::value& item);

// Appends the items to the list in this field, which is created only if there are items.
void append_items(boost::json::object& parent, std::string_view key, const formats::Value& items);

// How `overlay` matches the items of two lists. If neither way applies, the list is replaced.
struct ListMerge {
  bool by_name = true;  // if all items have one
  bool by_position = false;
};

// Applies `changes` to `base`: mappings and lists are merged, and other values are replaced.
void overlay(boost::json::value& base, const formats::Value& changes, ListMerge lists = {});

}  // namespace muster::dialects
