#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "formats/value.h"

// For putting a manifest together from pieces of others.
namespace muster::dialects {

// Null for a value that is absent.
boost::json::value copy_of(const formats::Value& value);

template <typename Entries>
boost::json::object mapping_of(const Entries& entries) {
  boost::json::object mapping;
  for (const auto& [key, value] : entries) mapping[key] = value;
  return mapping;
}

// The mapping down there, which is made if need be, in place of anything else.
boost::json::object& mapping_at(boost::json::value& top,
                                std::initializer_list<std::string_view> keys);

// Likewise, a field of any kind, which is null if it is new.
boost::json::value& field_at(boost::json::value& top, std::span<const std::string> keys);

// Likewise, the list of that name.
boost::json::array& list_in(boost::json::object& parent, std::string_view key);

// The container of that name, or else the first, which is made if need be.
boost::json::value& container_in(boost::json::value& pod_template, std::string_view name);

// The `name` of an item of a list, or else nothing.
std::string name_of_item(const boost::json::value& item);

// Adds the items to the list of that name, which is made only if there are any.
void append_items(boost::json::object& parent, std::string_view key, const formats::Value& items);

// How the items of two lists find each other. A list is replaced if neither way applies.
struct ListMerge {
  bool by_name = true;  // if all items have one
  bool by_position = false;
};

// Mappings and lists are merged, and anything else is replaced.
void overlay(boost::json::value& base, const formats::Value& changes, ListMerge lists = {});

}  // namespace muster::dialects
